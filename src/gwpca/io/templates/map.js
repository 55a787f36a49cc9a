// The page's data and its map. Users' text goes in through textContent only, never as markup.
"use strict";

const byId = (id) => document.getElementById(id);

/** Make an element with the given properties. Children that are strings become plain text. */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** Read the page's JSON, turning each reference to an array back into that array. */
function readContent() {
  const types = { float32: Float32Array, int32: Int32Array, int8: Int8Array };
  const stored = document.querySelectorAll("script.array");
  return JSON.parse(byId("content").textContent, (_, value) => {
    if (value?.dtype === undefined) return value;
    const text = atob(stored[value.array].textContent);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    stored[value.array].remove();
    return new types[value.dtype](bytes.buffer);
  });
}

/** Group the rings of one kind of geometry into Bokeh's columns, with one row for each part. */
function partColumns(kind, { x, y, starts, parts }, owners) {
  if (kind === "points") return { x, y, place: parts.map((part) => owners[part]) };
  const columns = { x: [], y: [], place: [] };
  parts.forEach((part, ring) => {
    const isHole = part === parts[ring - 1];
    if (!isHole) columns.place.push(owners[part]);
    for (const [axis, values] of [[columns.x, x], [columns.y, y]]) {
      const vertices = values.subarray(starts[ring], starts[ring + 1]);
      if (isHole) axis.at(-1)[0].push(vertices);
      else axis.push(kind === "lines" ? vertices : [[vertices]]);
    }
  });
  return columns;
}

/** A map that can be dragged, zoomed, hovered over and clicked. */
class PlaceMap {
  /** `describe(place)` gives the tooltip's text, and `choose(place)` is called on a click. */
  constructor(shapes, describe, choose) {
    this.shapes = shapes;
    const zoom = new Bokeh.WheelZoomTool({ zoom_on_axis: false });
    this.figure = Bokeh.Plotting.figure({
      sizing_mode: "stretch_both",
      match_aspect: true,
      x_range: new Bokeh.DataRange1d({ range_padding: 0.04 }),
      y_range: new Bokeh.DataRange1d({ range_padding: 0.04 }),
      x_axis_type: null,
      y_axis_type: null,
      tools: ["pan", zoom, "zoom_in", "zoom_out", "reset"],
      toolbar_location: "left",
      outline_line_color: "#ddd",
      min_border: 1,
    });
    this.figure.toolbar.setv({ logo: null, active_scroll: zoom });
    this.kinds = ["polygons", "lines", "points"]
      .filter((kind) => shapes[kind])
      .map((kind) => this.addKind(kind));
    this.listen(describe, choose);
  }

  addKind(kind) {
    const columns = partColumns(kind, this.shapes[kind], this.shapes.owners);
    const count = columns.place.length;
    const source = new Bokeh.ColumnDataSource({
      data: { ...columns, colour: Array(count).fill("white") },
    });
    const chosen = new Bokeh.ColumnDataSource({ data: { x: [], y: [] } });
    const colour = { field: "colour" };
    // Crowded areas are edged in their own colour, or the page would show through their seams.
    const isDots = kind === "points" && !this.shapes.cell;
    const outline = count <= 5000 ? "#22222288" : isDots ? null : colour;
    const style =
      kind === "lines"
        ? { line_color: colour, line_width: 2.5 }
        : { fill_color: colour, line_color: outline, line_width: 0.5 };
    const renderer = this.addGlyph(kind, source, style);
    renderer.hover_glyph = null; // or every move of the pointer would repaint every place
    // On the overlay, a new highlight does not repaint the places under it.
    const highlights = [["white", 5], ["black", 2]].map(([line_color, line_width]) => {
      const hollow = kind === "lines" ? {} : { fill_color: null };
      return this.addGlyph(kind, chosen, { ...hollow, line_color, line_width, level: "overlay" });
    });
    return { kind, columns, source, chosen, renderer, highlights };
  }

  addGlyph(kind, source, style) {
    const [x, y] = [{ field: "x" }, { field: "y" }];
    const common = { source, ...style };
    if (kind === "polygons") return this.figure.multi_polygons({ xs: x, ys: y, ...common });
    if (kind === "lines") return this.figure.multi_line({ xs: x, ys: y, ...common });
    if (!this.shapes.cell) return this.figure.scatter({ x, y, size: 12, ...common });
    const [width, height] = this.shapes.cell;
    return this.figure.rect({ x, y, width, height, ...common });
  }

  listen(describe, choose) {
    const renderers = this.kinds.map(({ renderer }) => renderer);
    const pointedAt = () => {
      const hit = this.kinds.findLast(({ source }) => source.inspected.indices.length);
      return hit && hit.columns.place[Math.max(...hit.source.inspected.indices)];
    };
    const tooltip = byId("tooltip");
    const hover = () => {
      const place = pointedAt();
      tooltip.hidden = place === undefined;
      if (!tooltip.hidden) tooltip.textContent = describe(place);
    };
    const tap = () => pointedAt() !== undefined && choose(pointedAt());
    this.figure.add_tools(
      new Bokeh.HoverTool({ renderers, tooltips: null, callback: hover, visible: false }),
      new Bokeh.TapTool({ renderers, behavior: "inspect", callback: tap, visible: false }),
    );
    // Bokeh takes any two quick clicks for a double one, however far apart they are.
    this.figure.on_event("doubletap", tap);
    byId("map").addEventListener("pointerleave", () => (tooltip.hidden = true));
    byId("map").addEventListener("pointermove", ({ clientX, clientY }) => {
      tooltip.style.left = `${clientX + 14}px`;
      tooltip.style.top = `${clientY + 14}px`;
    });
    this.figure.on_event("rangesupdate", ({ x0, x1 }) =>
      this.sizePoints(byId("map").clientWidth / (x1 - x0)),
    );
  }

  /** Make dots about as wide as the gaps between them, at `scale` pixels to a map width. */
  sizePoints(scale) {
    const points = this.kinds.find(({ kind }) => kind === "points");
    if (!points || this.shapes.cell) return;
    const size = Math.min(Math.max(Math.round(1.4 * this.shapes.spacing * scale), 4), 11);
    for (const glyph of [points.renderer.glyph, points.renderer.nonselection_glyph]) {
      glyph.size = size;
    }
  }

  async show() {
    const { clientWidth, clientHeight } = byId("map");
    this.sizePoints(Math.min(clientWidth, clientHeight / this.shapes.tallness));
    await Bokeh.Plotting.show(this.figure, "#map");
  }

  /** Colour the places by a layer, and write its heading and legend. */
  paint(layer) {
    for (const { columns, source } of this.kinds) {
      const colour = Array.from(columns.place, (place) => layer.colours[layer.classes[place] + 1]);
      source.data = { ...columns, colour };
    }
    byId("layer-title").textContent = layer.title;
    byId("layer-subtitle").textContent = layer.subtitle;
    const rows = layer.legend.map(([label, colour, count]) => {
      const swatch = element("span", { className: "swatch", style: `background: ${colour}` });
      const cells = [element("td", {}, swatch, label), element("td", {}, count.toLocaleString("en"))];
      return element("tr", {}, ...cells);
    });
    const head = element("tr", {}, element("th", {}, layer.unit), element("th", {}, "places"));
    byId("legend").replaceChildren(head, ...rows);
  }

  highlight(place) {
    for (const { columns, chosen } of this.kinds) {
      const here = (_, row) => columns.place[row] === place;
      chosen.data = { x: columns.x.filter(here), y: columns.y.filter(here) };
    }
  }
}

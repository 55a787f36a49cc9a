// The report of one fit: the controls, the panel of the chosen place, and two small charts.
"use strict";

const content = readContent();
const { places, variables, components, colours } = content;
let chosenPlace = null;

const component = () => components[byId("component").selectedIndex];
const layer = () => layersOf(component())[byId("layer").selectedIndex];
const layersOf = ({ winner, loadings, share, score }) =>
  [winner, ...loadings, share, components.length > 1 && content.total, score].filter(Boolean);

function valueText(shown, place) {
  if (shown.classes[place] < 0) return "no data";
  if (!shown.values) return variables[shown.classes[place]];
  const value = shown.values[place];
  if (shown.unit.startsWith("%")) return `${value.toFixed(1)}%`;
  return shown.unit === "Loading" ? value.toFixed(3) : String(Number(value.toPrecision(3)));
}

function chart(across, up, options = {}) {
  const figure = Bokeh.Plotting.figure({
    sizing_mode: "stretch_both",
    tools: [],
    toolbar_location: null,
    outline_line_color: null,
    x_axis_label: across,
    y_axis_label: up,
    ...options,
  });
  figure.axis.axis_label_text_font_style = "normal";
  figure.axis.minor_tick_line_color = null;
  figure.xgrid.visible = false;
  return figure;
}

function addSeries(figure, data, color, extras = {}) {
  const source = new Bokeh.ColumnDataSource({ data });
  const columns = { x: { field: "x" }, y: { field: "y" }, source, color };
  figure.line({ ...columns, line_width: 2, ...extras });
  figure.scatter({ ...columns, size: 5 });
  return source;
}

/** Draw the global scree, and return the source of the local one. */
function drawScree() {
  const figure = chart("Component", "% of variance");
  const x = variables.map((_, position) => position + 1);
  figure.xaxis.ticker = new Bokeh.AdaptiveTicker({ min_interval: 1, desired_num_ticks: 8 });
  figure.y_range.start = 0;
  const local = addSeries(figure, { x, y: x.map(() => NaN) }, colours.local, {
    legend_label: "local",
  });
  addSeries(figure, { x, y: content.globalShares }, colours.global, {
    legend_label: "global",
    line_dash: "dashed",
  });
  figure.legend.border_line_color = null;
  charts.push(Bokeh.Plotting.show(figure, "#scree"));
  return local;
}

function drawSearch({ bandwidths, scores, chosen, unit }) {
  const x_axis_type = bandwidths.at(-1) > 30 * bandwidths[0] ? "log" : "linear";
  const figure = chart(`Bandwidth (${unit})`, "Cross-validation score", { x_axis_type });
  addSeries(figure, { x: bandwidths, y: scores }, colours.local);
  const style = { line_color: colours.global, line_dash: "dashed", line_width: 1.5 };
  figure.add_layout(new Bokeh.Span({ location: chosen, dimension: "height", ...style }));
  charts.push(Bokeh.Plotting.show(figure, "#search"));
}

function loadingRow(name, local, global) {
  const along = (loading) => 50 + 50 * loading;
  const track = element("div", { className: "track" });
  if (!Number.isNaN(local)) {
    const colour = local < 0 ? colours.negative : colours.positive;
    const style = `left: ${along(Math.min(local, 0))}%; width: ${50 * Math.abs(local)}%`;
    track.append(element("div", { className: "bar", style: `${style}; background: ${colour}` }));
  }
  track.append(element("div", { className: "mark", style: `left: ${along(global)}%` }));
  return element(
    "tr",
    {},
    element("td", {}, name),
    element("td", {}, track),
    element("td", {}, Number.isNaN(local) ? "–" : local.toFixed(3)),
    element("td", { className: "global" }, global.toFixed(3)),
  );
}

function facts(place) {
  if (place === null) return `${map ? "Click" : "Find"} a place to set it beside the global PCA.`;
  const { name, winner, share, score } = component();
  if (winner.classes[place] < 0) return "No data: this window could not be decomposed.";
  const parts = [`${name} explains ${valueText(share, place)}`];
  if (components.length > 1) parts.push(`all retained ${valueText(content.total, place)}`);
  if (score) parts.push(`score ${valueText(score, place)}`);
  return `${parts.join("; ")}. Largest loading: ${valueText(winner, place)}.`;
}

function fillPanel() {
  const place = chosenPlace;
  const { name, loadings, global } = component();
  byId("place").textContent = place === null ? "No place chosen" : places[place];
  byId("facts").textContent = facts(place);
  byId("loadings-title").textContent = `Loadings on ${name}`;
  const rows = variables.map((variable, j) =>
    loadingRow(variable, place === null ? NaN : loadings[j].values[place], global[j]),
  );
  byId("loadings").tBodies[0].replaceChildren(...rows);
  if (place === null) return;
  const p = variables.length;
  localScree.data = { ...localScree.data, y: content.localShares.slice(place * p, place * p + p) };
}

function choose(place) {
  chosenPlace = place;
  map?.highlight(place);
  fillPanel();
}

/** Offer the first few names that hold the typed text, and go to one that equals it. */
function find() {
  const typed = byId("find").value.trim().toLowerCase();
  const matches = places.filter((name) => name.toLowerCase().includes(typed));
  byId("matches").replaceChildren(...matches.slice(0, 20).map((name) => new Option(name)));
  const exact = matches.find((name) => name.toLowerCase() === typed);
  if (exact) choose(places.indexOf(exact));
  return exact ?? matches[0];
}

const charts = [];
const describe = (place) => `${places[place]}\n${layer().name} = ${valueText(layer(), place)}`;
const map = content.shapes && new PlaceMap(content.shapes, describe, choose);

document.documentElement.style.setProperty("--global", colours.global);
for (const part of document.querySelectorAll(".needs-map")) part.hidden = !map;
byId("search-section").hidden = !content.search;
byId("component").append(...components.map(({ name }) => new Option(name)));
byId("layer").append(...layersOf(components[0]).map(({ name }) => new Option(name)));

byId("layer").addEventListener("change", () => map.paint(layer()));
byId("component").addEventListener("change", () => {
  map?.paint(layer());
  fillPanel();
});
byId("find").addEventListener("input", find);
byId("controls").addEventListener("submit", (event) => {
  event.preventDefault();
  const best = find();
  if (best) choose(places.indexOf(best));
});

const localScree = drawScree();
if (content.search) drawSearch(content.search);
map?.paint(layer());
fillPanel();
Promise.all([...charts, map?.show()]).then(() => document.body.classList.add("ready"));

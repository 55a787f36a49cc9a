// The report of one fit: the controls, the panel of the chosen place, and the small charts.
"use strict";

const content = readContent();
const { places, variables, components, colours } = content;
let chosenPlace = null;

const component = () => components[byId("component").selectedIndex];
const layer = () => layersOf(component())[byId("layer").selectedIndex];
const layersOf = (shown) => Object.values(layerGroups(shown)).flat();
const layerGroups = ({ winner, loadings, share, score, evidence }) => ({
  Fit: [winner, ...loadings, share, components.length > 1 && content.total, score].filter(Boolean),
  Evidence: [...evidence, ...content.evidence],
  "Local statistics": content.statistics,
});

function valueText(shown, place) {
  if (shown.classes[place] < 0) return "no data";
  if (!shown.values) return shown.labels[shown.classes[place]];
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
  addRule(figure, chosen, "height", colours.global);
  charts.push(Bokeh.Plotting.show(figure, "#search"));
}

function addRule(figure, location, dimension, line_color) {
  const style = { line_color, line_dash: "dashed", line_width: 1.5 };
  figure.add_layout(new Bokeh.Span({ location, dimension, ...style }));
}

function drawProfile({ curves, tried, chosen, unit, span, view }) {
  const figure = chart(`Bandwidth (${unit})`, "Score ÷ its least value", {
    x_axis_type: span > 30 ? "log" : "linear",
    y_range: view,
  });
  for (const { name, x, y, colour } of curves) {
    figure.line({ x, y, color: colour, line_width: 2, legend_label: name });
  }
  const ring = { size: 6, fill_color: null, line_color: "#222", legend_label: "search" };
  if (tried.x.length) figure.scatter({ ...tried, ...ring });
  addRule(figure, chosen, "height", "#666");
  figure.legend.setv({ border_line_color: null, orientation: "horizontal", padding: 0 });
  figure.add_layout(figure.legend, "above");
  byId("search-title").textContent = "Bandwidth profile";
  byId("search").className = "profile";
  charts.push(Bokeh.Plotting.show(figure, "#search"));
}

/** Draw the null distribution, and return a function that turns it to the chosen component. */
function drawNull() {
  const figure = chart("SD of the local variance", "Permutations");
  const bars = new Bokeh.ColumnDataSource({ data: { left: [], right: [], top: [] } });
  const observed = new Bokeh.ColumnDataSource({ data: { x: [], y: [] } });
  const [left, right, top, x, y] = ["left", "right", "top", "x", "y"].map((field) => ({ field }));
  const fill = { fill_color: colours.local, fill_alpha: 0.45, line_color: null };
  figure.quad({ left, right, top, bottom: 0, source: bars, ...fill });
  figure.line({ x, y, source: observed, color: colours.global, line_width: 2.5 });
  figure.y_range.start = 0;
  byId("test-section").hidden = false;
  charts.push(Bokeh.Plotting.show(figure, "#null"));
  return () => {
    const { counts, edges, statistic, verdict } = component().test;
    bars.data = { left: edges.slice(0, -1), right: edges.slice(1), top: counts };
    observed.data = { x: [statistic, statistic], y: [0, 1.1 * Math.max(...counts)] };
    byId("verdict").textContent = verdict;
  };
}

function drawOutliers({ x, y, classes, palette, cutoffs, count, farthest }) {
  const figure = chart("Score distance", "Orthogonal distance");
  const fill_color = classes.map((number) => palette[number]);
  const size = x.length > 2000 ? 4 : 6;
  figure.scatter({ x, y, fill_color, size, line_color: "#22222288", line_width: 0.5 });
  addRule(figure, cutoffs[0], "height", "#666");
  addRule(figure, cutoffs[1], "width", "#666");
  figure.x_range.start = figure.y_range.start = 0;
  byId("outliers-count").textContent = count;
  const rows = farthest.map(({ name, place, distances }) => {
    const onclick = () => {
      choose(place);
      byId("controls").scrollIntoView();
    };
    const cells = [place === null ? name : element("button", { onclick }, name), ...distances];
    return element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
  });
  byId("farthest").tBodies[0].replaceChildren(...rows);
  byId("outliers-section").hidden = false;
  charts.push(Bokeh.Plotting.show(figure, "#distances"));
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
  if (place >= content.fitted) return "No data: this row was left out of the fit.";
  if (winner.classes[place] < 0) return "No data: this window could not be decomposed.";
  const parts = [`${name} explains ${valueText(share, place)}`];
  if (components.length > 1) parts.push(`all retained ${valueText(content.total, place)}`);
  if (score) parts.push(`score ${valueText(score, place)}`);
  return `${parts.join("; ")}. Largest loading: ${variables[winner.classes[place]]}.`;
}

/** What each layer of evidence says of the place. */
function evidenceRows(place) {
  if (place === null || place >= content.fitted) return [];
  return layerGroups(component()).Evidence.map((shown) =>
    element("tr", {}, element("td", {}, shown.name), element("td", {}, valueText(shown, place))),
  );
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
  byId("place-evidence").replaceChildren(...evidenceRows(place));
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
byId("search-section").hidden = !content.search && !content.profile;
byId("component").append(...components.map(({ name }) => new Option(name)));
for (const [label, group] of Object.entries(layerGroups(components[0]))) {
  const options = group.map(({ name }) => new Option(name));
  if (options.length) byId("layer").append(element("optgroup", { label }, ...options));
}

byId("layer").addEventListener("change", () => map.paint(layer()));
byId("component").addEventListener("change", () => {
  map?.paint(layer());
  turnNull?.();
  fillPanel();
});
byId("find").addEventListener("input", find);
byId("controls").addEventListener("submit", (event) => {
  event.preventDefault();
  const best = find();
  if (best) choose(places.indexOf(best));
});

const localScree = drawScree();
const turnNull = component().test && drawNull();
if (content.profile) drawProfile(content.profile);
else if (content.search) drawSearch(content.search);
if (content.outliers) drawOutliers(content.outliers);
turnNull?.();
map?.paint(layer());
fillPanel();
Promise.all([...charts, map?.show()]).then(() => document.body.classList.add("ready"));

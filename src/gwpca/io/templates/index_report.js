// The report of an index: the map, the ranking, and the history of the chosen place.
"use strict";

const content = readContent();
const { places, periods, layers, ranks, indicators } = content;
const MOST_ROWS = 500;
const last = periods.length - 1;

const layer = () => layers[byId("layer").selectedIndex];
const written = (value, options) =>
  Number.isNaN(value) ? "–" : value.toLocaleString("en", options).replace("-", "−");
const decimals = (value, signDisplay = "negative") =>
  written(value, { minimumFractionDigits: 3, maximumFractionDigits: 3, signDisplay });

/** Fill a table from rows of cells, of which the first is the heading. Returns the other rows. */
function fillTable(id, [heading, ...body]) {
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const rows = body.map((cells) => row("td", cells));
  byId(id).replaceChildren(row("th", heading), ...rows);
  return rows;
}

function describe(place) {
  const { name, values, classes, labels } = layer();
  if (classes[place] < 0) return `${places[place]}\nno data`;
  return `${places[place]}\n${name}: ${values ? decimals(values[place]) : labels[classes[place]]}`;
}

function choose(place) {
  map?.highlight(place);
  byId("place").textContent = places[place];
  const across = (name, columns, write) => [name, ...columns.map((column) => write(column[place]))];
  const indices = layers.slice(0, periods.length);
  fillTable("history", [
    ["", ...periods],
    across("Index", indices.map(({ values }) => values), decimals),
    across("Rank", ranks, written),
    across("Class", indices.map(({ classes }) => classes), (c) => written(c < 0 ? NaN : c + 1)),
    ...indicators.map(({ name, values }) =>
      across(name, values, (value) => written(value, { maximumSignificantDigits: 6 })),
    ),
  ]);
}

// Places that the last period lacks go at the end.
const rankOf = (place) => ranks[last][place] || Number.MAX_SAFE_INTEGER;
const ranked = [...places.keys()].sort((a, b) => rankOf(a) - rankOf(b));

/** List the places whose names hold the typed text, highest first, and return them. */
function listPlaces() {
  const typed = byId("find").value.trim().toLowerCase();
  const found = ranked.filter((place) => places[place].toLowerCase().includes(typed));
  const listed = found.slice(0, MOST_ROWS);
  const [first, latest] = [layers[0].values, layers[last].values];
  const cells = (place) => [
    element("button", { type: "button" }, places[place]),
    written(ranks[last][place]),
    decimals(latest[place]),
    ...(last ? [decimals(latest[place] - first[place], "exceptZero")] : []),
  ];
  const heading = ["Place", "Rank", "Index", ...(last ? ["Change"] : [])];
  fillTable("ranking", [heading, ...listed.map(cells)]).forEach((row, position) =>
    row.addEventListener("click", () => choose(listed[position])),
  );
  const notes = [
    last && `In ${periods[last]}, with the change since ${periods[0]}.`,
    found.length > MOST_ROWS && `The first ${MOST_ROWS} of ${written(found.length)}.`,
    !found.length && "No place has that in its name.",
  ];
  byId("ranking-note").textContent = notes.filter(Boolean).join(" ");
  return found.sort((a, b) => (places[b].toLowerCase() === typed) - (places[a].toLowerCase() === typed));
}

const map = content.shapes && new PlaceMap(content.shapes, describe, choose);
for (const part of document.querySelectorAll(".needs-map")) part.hidden = !map;
// Beside a map, the ranking goes under the chosen place. Without one, it takes the map's place.
if (map) byId("place").parentElement.after(byId("ranking-section"));

for (const [id, rows] of Object.entries(content.tables)) fillTable(id, rows);
for (const { alt, png } of content.charts) {
  const picture = element("img", { alt, src: `data:image/png;base64,${png}` });
  picture.addEventListener("load", () => (picture.width = 0.45 * picture.naturalWidth));
  byId("pictures").append(picture);
}
byId("layer").append(...layers.map(({ name }) => new Option(name)));
byId("layer").selectedIndex = last;
byId("layer").addEventListener("change", () => map.paint(layer()));
byId("find").addEventListener("input", listPlaces);
byId("controls").addEventListener("submit", (event) => {
  event.preventDefault();
  const [best] = listPlaces();
  if (best !== undefined) choose(best);
});

map?.paint(layer());
choose(listPlaces()[0]);
Promise.resolve(map?.show()).then(() => document.body.classList.add("ready"));

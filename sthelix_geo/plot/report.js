"use strict";
// Whatever comes from the data reaches the page through textContent or the canvas, and so stays text.
const byId = (id) => document.getElementById(id);
const { epoch, axes, objects } = JSON.parse(byId("data").textContent);
const INK = "#1b2430", GREY = "#66707c", FAINT = "#dde1e6", PRONGS = ["#0072b2", "#d55e00"];
const CUBE = { turn: 0.3, tilt: 0.5, zoom: 1, panX: 0, panY: 0 }, MAP = { ...CUBE, turn: 0, tilt: Math.PI / 2 };
const HEIGHT = 0.7, FEW = 12, PAGE = 100, MOST_NODES = 400, MOST_ARROWS = 600;
const CLOCK_STEPS = [0.1, 0.5, 1, 2, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400];
const view = { ...CUBE, shown: objects, box: null, chosen: null };
const table = { key: null, sign: 1, page: 0, rows: objects };
const canvas = byId("cube"), pen = canvas.getContext("2d"), slider = byId("time");

// Words

const figure = (x) => x.toLocaleString("en", Math.abs(x) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
const length = (m) => (Math.abs(m) >= 1000 ? `${figure(m / 1000)} km` : `${figure(m)} m`);
const area = (m2) => (m2 >= 1e5 ? `${figure(m2 / 1e6)} km²` : `${figure(m2)} m²`);
const compass = (degrees) => ["N", "NE", "E", "SE", "S", "SW", "W", "NW"][Math.round(degrees / 45) % 8];
const stamp = (t, letters = 16) => new Date((epoch + t) * 1000).toISOString().replace("T", " ").slice(0, letters);
const clock = (t) => stamp(t, view.box.span < 60 ? 22 : view.box.span < 3600 ? 19 : 16);

function span(seconds) {
  const [unit, size] = [["years", 31556952], ["days", 86400], ["h", 3600], ["min", 60]].find(([, s]) => seconds >= 2 * s) ?? ["s", 1];
  return `${figure(seconds / size)} ${unit}`;
}

const roundStep = (least) => [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(least))).find((step) => step >= least);

function multiples(low, high, step) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

/** Round coordinates, each as its distance from the middle and its text. */
function groundTicks(middle, half) {
  const [unit, scale] = axes[0] === "°" ? axes : view.box.size * axes[1] > 3000 ? [" km", axes[1] / 1000] : [" m", axes[1]];
  const values = multiples((middle - 0.9 * half) * scale, (middle + 0.9 * half) * scale, roundStep((half * scale) / 2));
  return values.map((value) => [value / scale - middle, Number(value.toPrecision(12)) + unit]);
}

// The cube

function boxRound(shown) {
  let west = Infinity, south = Infinity, east = -Infinity, north = -Infinity, first = Infinity, last = -Infinity;
  for (const { box: [x0, y0, step], nodes, rings } of shown) {
    let right = 0, top = 0;
    for (const [, x, y] of nodes) { right = Math.max(right, x); top = Math.max(top, y); }
    for (const [, xy] of rings) for (let i = 0; i < xy.length; i += 2) { right = Math.max(right, xy[i]); top = Math.max(top, xy[i + 1]); }
    west = Math.min(west, x0); east = Math.max(east, x0 + right * step);
    south = Math.min(south, y0); north = Math.max(north, y0 + top * step);
    first = Math.min(first, nodes[0][0]); last = Math.max(last, nodes.at(-1)[0]);
  }
  const aspect = axes[0] === "°" ? 1 / Math.max(Math.cos(((south + north) * axes[1] * Math.PI) / 360), 0.1) : 1;
  const size = 1.06 * Math.max(east - west, (north - south) * aspect, 1e-5);
  const half = (side) => Math.max(side / size + 0.05, 0.3) / 2;
  return { x: (west + east) / 2, y: (south + north) / 2, size, aspect, halfX: half(east - west), halfY: half((north - south) * aspect), first, last, span: last - first };
}

/** From the cube, whose longer side is 1, to the screen. */
function camera(width, height) {
  const { halfX, halfY } = view.box, cos = Math.cos(view.turn), sin = Math.sin(view.turn), flat = Math.sin(view.tilt), up = Math.cos(view.tilt);
  const reach = view.tilt === MAP.tilt && !view.turn ? [halfX, halfY] : Array(2).fill(Math.hypot(halfX, halfY));
  const scale = view.zoom * Math.min((width / 2 - 80) / reach[0], (height / 2 - 30) / (reach[1] * flat + (HEIGHT / 2) * up));
  const left = width / 2 + view.panX, top = height / 2 + view.panY;
  return (x, y, z) => [left + scale * (x * cos - y * sin), top - scale * ((x * sin + y * cos) * flat + (z - HEIGHT / 2) * up)];
}

const rise = (t) => (HEIGHT * (t - view.box.first)) / (view.box.span || 1);

/** From one object's whole numbers and a time to the screen. */
function placing({ box: [x0, y0, step] }, project) {
  const { x: middleX, y: middleY, size, aspect } = view.box;
  return (t, x, y) => project((x0 + x * step - middleX) / size, ((y0 + y * step - middleY) * aspect) / size, rise(t));
}

function trace(points, closed) {
  points.forEach(([x, y], i) => (i ? pen.lineTo(x, y) : pen.moveTo(x, y)));
  if (closed) pen.lineTo(...points[0]);
}

function paint(stroke, width, fill) {
  if (fill) { pen.fillStyle = fill; pen.fill("evenodd"); }
  if (stroke) { pen.strokeStyle = stroke; pen.lineWidth = width; pen.stroke(); }
  pen.beginPath();
}

function label(text, [x, y], align, colour = GREY) {
  Object.assign(pen, { textAlign: align, fillStyle: colour, strokeStyle: "#fffc", lineWidth: 3 });
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}

function drawFrame(project, now) {
  const { x, y, size, aspect, halfX, halfY, first, span: seconds } = view.box;
  const corners = [[-halfX, -halfY], [halfX, -halfY], [halfX, halfY], [-halfX, halfY]];
  const level = (z) => corners.map(([a, b]) => project(a, b, z));
  trace(level(0), true); paint(FAINT, 1, "#f3f5f7");
  trace(level(HEIGHT), true);
  for (const [a, b] of corners) trace([project(a, b, 0), project(a, b, HEIGHT)]);
  paint(FAINT, 1);
  const nearY = Math.cos(view.turn) > 0 ? -1 : 1, nearX = Math.sin(view.turn) >= 0 ? -1 : 1;
  for (const [at, text] of groundTicks(x, halfX * size)) label(text, project(at / size, nearY * (halfY + 0.05), 0), "center");
  for (const [at, text] of groundTicks(y, (halfY * size) / aspect)) label(text, project(nearX * (halfX + 0.07), (at * aspect) / size, 0), "center");
  label(axes[0] === "°" ? "north" : "grid north", project(0, halfY + 0.03, 0), "center");
  if (view.tilt > 1.3) return;
  trace(level(rise(now)), true); paint("#1b243055", 1, "#1b243006");
  const edge = corners.reduce((a, b) => (project(...a, 0)[0] > project(...b, 0)[0] ? a : b));
  for (const time of multiples(epoch + first, epoch + first + seconds, CLOCK_STEPS.find((step) => seconds / step <= 5) ?? roundStep(seconds / 86400 / 4) * 86400)) {
    const [left, top] = project(...edge, rise(time - epoch)), [day, hour] = clock(time - epoch).split(" ");
    label(hour === "00:00" ? day : hour, [left + 6, top], "left");
  }
}

function drawOutlines({ rings, nodes }, place, now, few) {
  const latest = rings.findLast(([t]) => t <= now)?.[0], alive = now <= nodes.at(-1)[0];
  const ring = ([t, xy]) => trace(Array.from({ length: xy.length / 2 }, (_, i) => place(t, xy[2 * i], xy[2 * i + 1])));
  if (few) for (const one of rings) if (one[0] <= now) { ring(one); paint("#66707c66", 0.6); }
  if (latest === undefined || !(alive || few)) return;
  rings.filter(([t]) => t === latest).forEach(ring);
  paint(INK, few ? 1 : 0.5, "#66707c33");
}

function drawArrow([t, x0, y0, x1, y1, outward], place) {
  const [ax, ay] = place(t, x0, y0), [bx, by] = place(t, x1, y1), long = Math.hypot(bx - ax, by - ay);
  if (long < 2) return;
  const dx = (bx - ax) * Math.min(7 / long, 0.4), dy = (by - ay) * Math.min(7 / long, 0.4);
  trace([[ax, ay], [bx - dx, by - dy], [bx - dx - dy / 3, by - dy + dx / 3], [bx, by], [bx - dx + dy / 3, by - dy - dx / 3], [bx - dx, by - dy]]);
  paint(PRONGS[outward], 1, PRONGS[outward]);
}

function spineUntil(nodes, place, now) {
  const next = nodes.findIndex(([t]) => t > now), points = nodes.slice(0, next < 0 ? undefined : next).map((node) => place(...node));
  if (next > 0) {
    const a = nodes[next - 1], b = nodes[next], share = (now - a[0]) / (b[0] - a[0]);
    points.push(place(now, a[1] + share * (b[1] - a[1]), a[2] + share * (b[2] - a[2])));
  }
  return points;
}

function drawNode(qualifier, [x, y]) {
  const [sides, start] = { start: [16, 0], end: [4, 0.25], acceleration: [3, 0], deceleration: [3, 1], rotation: [4, 0] }[qualifier] ?? [16, 0];
  const angles = Array.from({ length: sides }, (_, i) => Math.PI * (start + (2 * i) / sides));
  trace(angles.map((angle) => [x + 4.5 * Math.sin(angle), y - 4.5 * Math.cos(angle)]), true);
  paint(INK, 1.2, qualifier === "start" || qualifier === "end" ? INK : "#fff");
}

function draw() {
  const { clientWidth: width, clientHeight: height } = canvas, density = window.devicePixelRatio;
  Object.assign(canvas, { width: width * density, height: height * density });
  pen.scale(density, density);
  Object.assign(pen, { font: "12px system-ui, sans-serif", textBaseline: "middle", lineJoin: "round", lineCap: "round" });
  if (!view.shown.length) return label("No objects", [width / 2, height / 2], "center");
  const { first, last } = view.box, now = slider.value === slider.max ? last : first + ((last - first) * slider.value) / slider.max;
  const project = camera(width, height), few = view.shown.length <= FEW;
  const begun = view.shown.filter(({ start }) => start <= now).map((object) => [object, placing(object, project)]);
  byId("clock").textContent = `${clock(now)} UTC`;
  drawFrame(project, now);
  for (const [object, place] of begun) drawOutlines(object, place, now, few);
  const every = Math.ceil(view.shown.reduce((sum, { arrows }) => sum + arrows.length, 0) / MOST_ARROWS);
  for (const [{ arrows }, place] of begun) arrows.forEach((arrow, i) => arrow[0] <= now && (i + 1) % every === 0 && drawArrow(arrow, place));
  for (const [{ nodes }, place] of begun) { trace(spineUntil(nodes, place, now)); paint(INK, few ? 2 : 0.8); }
  if (!few) return;
  for (const [{ id, nodes }, place] of begun) {
    if (nodes.length <= MOST_NODES) for (const node of nodes) if (node[0] <= now) drawNode(node[3], place(...node));
    const [x, y] = place(...nodes[0]);
    label(id.slice(0, 40), [x, y + 16], "center", INK);
  }
}

let waiting = false;
function redraw(changes = {}) {
  Object.assign(view, changes);
  if (waiting) return;
  waiting = true;
  requestAnimationFrame(() => { waiting = false; draw(); });
}

function turnBy(across, down) {
  redraw({ turn: view.turn + across, tilt: Math.min(Math.max(view.tilt + down, 0), MAP.tilt) });
}

function choose(chosen) {
  const shown = chosen ? [chosen] : table.rows;
  byId("show-all").hidden = !chosen;
  redraw({ chosen, shown, box: boxRound(shown), zoom: 1, panX: 0, panY: 0 });
  fillTable();
}

// The table

const COLUMNS = [
  ["id", "Id", String], ["start", "Start (UTC)", stamp], ["duration_s", "Lasted", span], ["length_m", "Went", length],
  ["heading", "To", compass], ["most_m2", "Largest", area], ["growth_m", "Grew", length], ["growth_az", "Most", compass],
  ["prongs", "Prongs", figure],
];

function element(tag, parent, text = "") {
  return Object.assign(parent.appendChild(document.createElement(tag)), { textContent: text });
}

function fillTable() {
  const begin = table.page * PAGE, rows = table.rows.slice(begin, begin + PAGE), body = byId("rows");
  const focused = [...body.children].indexOf(document.activeElement);
  body.replaceChildren();
  for (const object of rows) {
    const row = Object.assign(element("tr", body), { tabIndex: 0, className: object === view.chosen ? "chosen" : "" });
    for (const [key, , text] of COLUMNS) element("td", row, object[key] === null ? "" : text(object[key]));
    row.onclick = () => choose(object === view.chosen ? null : object);
    row.onkeydown = (event) => event.key === "Enter" && row.click();
  }
  body.children[focused]?.focus();
  byId("count").textContent = `${figure(begin + Math.min(rows.length, 1))}–${figure(begin + rows.length)} of ${figure(table.rows.length)}`;
  byId("back").disabled = !table.page;
  byId("on").disabled = begin + PAGE >= table.rows.length;
}

function arrange() {
  const { key, sign } = table, wanted = byId("find").value.toLowerCase();
  const order = key === "id" ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
  Object.assign(table, { page: 0, rows: objects.filter(({ id }) => id.toLowerCase().includes(wanted)) });
  if (key) table.rows.sort((a, b) => (a[key] === null) - (b[key] === null) || sign * order(a[key], b[key]));
  fillTable();
}

for (const [key, heading] of COLUMNS) {
  const cell = element("th", byId("headings"));
  element("button", cell, heading);
  cell.onclick = () => {
    Object.assign(table, { key, sign: table.key === key ? -table.sign : 1 });
    for (const other of cell.parentNode.children) other.removeAttribute("aria-sort");
    cell.setAttribute("aria-sort", table.sign > 0 ? "ascending" : "descending");
    arrange();
  };
}

// Controls

let player = null;
function play(on) {
  clearInterval(player);
  byId("play").textContent = on ? "Pause" : "Play";
  if (on && slider.value === slider.max) slider.value = 0;
  player = on ? setInterval(() => { slider.stepUp(5); redraw(); if (slider.value === slider.max) play(false); }, 40) : null;
}

let held = null;
canvas.onpointerdown = (event) => { held = event; };
window.onpointerup = window.onpointercancel = () => { held = null; };
window.onpointermove = (event) => {
  if (!held) return;
  const across = event.clientX - held.clientX, down = event.clientY - held.clientY;
  held = event;
  if (event.shiftKey) redraw({ panX: view.panX + across, panY: view.panY + down });
  else turnBy(across / 150, down / 150);
};
canvas.onwheel = (event) => {
  event.preventDefault();
  const zoom = Math.min(Math.max(view.zoom * 1.002 ** -event.deltaY, 0.5), 1e5), by = zoom / view.zoom;
  const x = event.offsetX - canvas.clientWidth / 2, y = event.offsetY - canvas.clientHeight / 2;
  redraw({ zoom, panX: x + (view.panX - x) * by, panY: y + (view.panY - y) * by });
};
canvas.onkeydown = (event) => {
  const step = { ArrowLeft: [-0.1, 0], ArrowRight: [0.1, 0], ArrowUp: [0, -0.1], ArrowDown: [0, 0.1] }[event.key];
  if (step) { event.preventDefault(); turnBy(...step); }
};
slider.oninput = window.onresize = () => redraw();
byId("play").onclick = () => play(!player);
byId("as-cube").onclick = () => redraw(CUBE);
byId("as-map").onclick = () => redraw(MAP);
byId("show-all").onclick = () => choose(null);
byId("find").oninput = () => { arrange(); choose(null); };
byId("back").onclick = () => { table.page--; fillTable(); };
byId("on").onclick = () => { table.page++; fillTable(); };
choose(null);

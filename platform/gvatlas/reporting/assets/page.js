// Draws the page's charts and maps with Plotly. reporting/charts.py and maps.py write their data.
"use strict";

const { panels, shared } = JSON.parse(document.getElementById("drawings").textContent);
const tip = document.getElementById("tip");
const waiting = [...document.querySelectorAll(".drawing")];

function theme() {
  const axis = {
    automargin: true, fixedrange: true, zeroline: false, gridcolor: "#e9edf0", ticklabelstandoff: 4,
    title: { standoff: 8, font: { size: 12 } },
  };
  return {
    layout: {
      font: { family: getComputedStyle(document.body).fontFamily, size: 11, color: "#39434e" },
      margin: { t: 8, r: 14, b: 24, l: 8 },
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "normal" },
      dragmode: false, xaxis: axis, yaxis: axis,
    },
  };
}

function drawChart(element, { data, layout }) {
  const config = { responsive: true, displayModeBar: false };
  Plotly.newPlot(element, data, { ...layout, template: theme() }, config);
}

// Returns each area's rings, as lists of [longitude, latitude].
function rings(outlines) {
  const { corner: [west, south], unit, steps } = outlines;
  outlines.rings ??= steps.map((area) => area.map((ring) => {
    const points = [];
    for (let at = 0, x = 0, y = 0; at < ring.length; at += 2) {
      points.push([west + unit * (x += ring[at]), south + unit * (y += ring[at + 1])]);
    }
    return points;
  }));
  return outlines.rings;
}

// One trace for all the areas of a colour keeps a map of thousands quick to zoom.
function layer(areas, style) {
  const points = areas.flat().flatMap((ring) => [...ring, ring[0], [null, null]]);
  return {
    type: "scatter", mode: "lines", fill: "toself", hoverinfo: "skip", ...style,
    x: points.map((point) => point[0]), y: points.map((point) => point[1]),
    line: { simplify: false, ...style.line },
  };
}

function holds(area, x, y) {
  let inside = false;
  for (const ring of area) {
    ring.forEach(([x1, y1], at) => {
      const [x0, y0] = ring.at(at - 1);
      if (y0 > y !== y1 > y && x < x0 + ((x1 - x0) * (y - y0)) / (y1 - y0)) inside = !inside;
    });
  }
  return inside;
}

function describe(map, at) {
  const words = (value) => value?.toLocaleString("en-US", { maximumSignificantDigits: 12 });
  const lines = map.hover.map(([label, columns]) => {
    const [value, low, high] = columns.map((column) => words(shared[column][at]));
    return `${label}: ${value ?? "unknown"}${low ? `\n95% interval: ${low} to ${high}` : ""}`;
  });
  return [shared[map.labels]?.[at], ...lines].filter(Boolean).join("\n");
}

// Plotly knows only the layers, so the page finds the area under the pointer itself.
function point(element, map, areas, event) {
  const box = element.querySelector(".nsewdrag").getBoundingClientRect();
  const across = (event.clientX - box.left) / box.width, up = (box.bottom - event.clientY) / box.height;
  const between = ([low, high], share) => low + share * (high - low);
  const x = between(element.layout.xaxis.range, across), y = between(element.layout.yaxis.range, up);
  const seen = Math.min(across, up) >= 0 && Math.max(across, up) <= 1;
  const at = seen ? areas.findIndex((area) => holds(area, x, y)) : -1;
  tip.hidden = at < 0;
  if (tip.hidden) return;
  tip.textContent = describe(map, at);
  tip.style.left = "0";
  tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${Math.max(0, event.clientY - tip.offsetHeight - 12)}px`;
}

function drawMap(element, map) {
  const areas = rings(shared[map.outlines]), borders = shared[map.borders];
  const marked = (mark) => areas.filter((_, at) => map.classes[at] === String(mark));
  const edge = { color: "#6b7480", width: areas.length > 1500 || borders ? 0 : 0.35 };
  const hatching = (fgcolor, dark) => layer(
    areas.filter((_, at) => map.hatched[at] === "1" && map.dark.includes(map.classes[at]) === dark),
    {
      fillpattern: { shape: "/", size: 6, solidity: 0.16, fgcolor, fgopacity: 0.8, bgcolor: "#0000" },
      fillcolor: "#0000", line: { width: 0 },
    },
  );
  const data = [
    ...map.colours.map((fillcolor, at) => layer(marked(at), { fillcolor, line: edge })),
    hatching("#222", false),
    hatching("#fff", true),
    layer(borders ? rings(borders) : [], { fill: "none", line: { color: "#39434e80", width: 0.5 } }),
  ];
  const axis = { fixedrange: false, showgrid: false, nticks: 4, ticksuffix: "°", tickfont: { size: 9 } };
  const layout = {
    template: theme(), showlegend: false, hovermode: false, plot_bgcolor: "#eef1f4",
    margin: { t: 29, r: 2, b: 16, l: 14 },
    // On a touch screen a drag scrolls the page, until the reader picks a tool.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    xaxis: axis,
    yaxis: { ...axis, tickangle: -90, scaleanchor: "x", scaleratio: shared[map.outlines].stretch },
  };
  Plotly.newPlot(element, data, layout, {
    responsive: true, displaylogo: false, displayModeBar: true, showTips: false,
    doubleClick: false, // Plotly can take one tap for two, and would undo the zoom
    modeBarButtons: [["zoomIn2d", "zoomOut2d", "zoom2d", "pan2d", "autoScale2d"]],
  });
  for (const name of ["pointermove", "pointerdown"]) {
    element.addEventListener(name, (event) => point(element, map, areas, event));
  }
  element.addEventListener("mouseleave", () => (tip.hidden = true));
}

function drawNext() {
  const element = waiting.shift(), panel = panels[element.dataset.panel];
  ("outlines" in panel ? drawMap : drawChart)(element, panel);
}

// One at a time, so that the findings can be read at once.
function drawInTurn() {
  if (!waiting.length) return void (document.body.dataset.drawn = "all");
  setTimeout(drawInTurn);
  drawNext();
}

addEventListener("scroll", () => (tip.hidden = true));
addEventListener("beforeprint", () => {
  while (waiting.length) drawNext();
  for (const details of document.querySelectorAll("details")) details.open = true;
  for (const svg of document.querySelectorAll(".main-svg")) {
    const width = svg.getAttribute("width"), height = svg.getAttribute("height");
    svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
    svg.closest(".drawing").style.setProperty("--shape", `${width} / ${height}`);
  }
});
addEventListener("afterprint", () => {
  for (const svg of document.querySelectorAll(".main-svg")) svg.removeAttribute("viewBox");
});
drawInTurn();

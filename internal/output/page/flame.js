// Draws a flame.Graph with d3-flame-graph.
(() => {
  "use strict";

  const element = name => document.getElementById(name);
  const area = element("flame");
  if (!area) {
    return;
  }

  const secondsToCollect = 5;
  const colours = {workload: "#c9d1dc", own: "#8fbdf2", library: "#dfe3ea", work: "#83d1a2", idle: "#f5b077"};
  const foundColour = "#f48fd0";

  let graph = JSON.parse(element("flame-graph").textContent);
  let chart;

  const shownRun = () => Number(element("flame-run")?.value ?? 0);

  // timeOf returns a node's nanoseconds of the kind that is chosen.
  function timeOf(node, run) {
    const {gpu = 0, idle = 0} = node.runs[run];
    return {gpu, idle, both: gpu + idle}[element("flame-time").value];
  }

  function framesOf(node) {
    const hasTime = child => timeOf(child, shownRun()) > 0;
    const children = (node.children ?? []).filter(hasTime).map(framesOf);
    return {name: node.name || "unnamed", value: timeOf(node, shownRun()), children, node};
  }

  const duration = nanoseconds => d3.format(".3s")(nanoseconds / 1e9).replace(/\D?$/, " $&s");

  function describe(node) {
    if (node.runs.length > 1) {
      return `${duration(timeOf(node, 0))} before, ${duration(timeOf(node, 1))} after: ${node.name}`;
    }
    const share = timeOf(node, 0) / timeOf(graph.root, 0);
    return `${duration(timeOf(node, 0))}, ${d3.format(".1%")(share)}: ${node.name}`;
  }

  function colourOf(node) {
    if (node.runs.length === 1) {
      return colours[node.kind];
    }
    const before = timeOf(node, 0);
    const after = timeOf(node, 1);
    const change = (after - before) / Math.max(before, after);
    return d3.interpolateRgb(colours.library, change > 0 ? "#f2756b" : "#6aa7ef")(Math.abs(change));
  }

  function search() {
    chart?.search(element("flame-search").value);
  }

  function showFound(frames, nanoseconds) {
    const wanted = element("flame-search").value;
    element("flame-details").textContent = wanted ? `${duration(nanoseconds)} in the frames found` : "";
  }

  function draw() {
    element("flame-notes").textContent = (graph.notes ?? []).join(" ");
    area.replaceChildren();
    chart = undefined;
    if (timeOf(graph.root, shownRun()) === 0) {
      area.textContent = "There was no such time.";
      return;
    }

    chart = flamegraph.default()
      .width(area.clientWidth)
      .inverted(true)
      .minFrameSize(1)
      .resetHeightOnZoom(true)
      .transitionDuration(0)
      .label(frame => describe(frame.data.node))
      .color(frame => frame.highlight ? foundColour : colourOf(frame.data.node))
      .onHover(frame => element("flame-details").textContent = describe(frame.data.node))
      .setSearchMatch((frame, text) => text !== "" && frame.data.name.toLowerCase().includes(text.toLowerCase()))
      .setSearchHandler(showFound);
    d3.select(area).datum(framesOf(graph.root)).call(chart);
    search();
  }

  // collect asks a running exporter for the stacks of the next few seconds.
  async function collect() {
    const button = element("flame-collect");
    button.disabled = true;
    area.textContent = `Collecting the next ${secondsToCollect} s…`;
    try {
      const answer = await fetch(`flame.json?seconds=${secondsToCollect}`);
      if (!answer.ok) {
        throw new Error(await answer.text());
      }
      graph = await answer.json();
      graph.notes = [`It is of ${secondsToCollect} s, up to ${new Date().toLocaleTimeString()}.`, ...graph.notes ?? []];
      draw();
    } catch (fault) {
      area.textContent = `The exporter gave no stacks: ${fault.message}`;
    }
    button.disabled = false;
  }

  element("flame-time").addEventListener("change", draw);
  element("flame-run")?.addEventListener("change", draw);
  element("flame-search").addEventListener("input", search);
  element("flame-collect")?.addEventListener("click", collect);
  window.addEventListener("resize", () => {
    if (chart && chart.width() !== area.clientWidth) {
      draw();
    }
  });

  if (element("flame-collect")) {
    collect();
  } else {
    draw();
  }
})();

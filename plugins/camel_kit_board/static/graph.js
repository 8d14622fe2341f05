// The task graph: a column for each wave, the last first, and an arrow from a flow to each flow that it sends to.

import { formatCount, svg } from "./components.js";

const [WIDTH, HEIGHT, GAP_X, GAP_Y, TOP] = [216, 54, 64, 16, 26];
const LABELS_BY_PHASE = {
  implement: "to implement",
  inspect: "checking",
  test: "testing",
  review: "in review",
  fix: "to fix",
  held: "blocked",
};

export function renderTaskGraph(flows, tasks) {
  const waves = [...new Set(flows.map((flow) => flow.wave))].sort((a, b) => b - a);
  const columns = waves.map((wave) => flows.filter((flow) => flow.wave === wave));
  const positions = new Map(
    columns.flatMap((column, x) =>
      column.map((flow, y) => [flow.id, [1 + x * (WIDTH + GAP_X), TOP + y * (HEIGHT + GAP_Y)]]),
    ),
  );

  function renderArrow(from, to) {
    const [[x1, y1], [x2, y2]] = [positions.get(from), positions.get(to)];
    const [start, end, middle] = [x1 + WIDTH, x2 - 2, HEIGHT / 2];
    const curve = `M${start} ${y1 + middle}C${start + GAP_X / 2} ${y1 + middle} ${end - GAP_X / 2} ${y2 + middle} ${end} ${y2 + middle}`;
    return svg("path", { class: "arrow", d: `${curve}m-6 -4l6 4l-6 4` });
  }

  function renderNode(flow) {
    const flowTasks = tasks.filter((task) => task.flow === flow.id);
    const variant = flow.done
      ? "success"
      : flow.phase === "held"
        ? "error"
        : flowTasks.some((task) => task.status === "pending")
          ? "active"
          : "neutral";
    return svg(
      "g",
      { class: `node ${variant}`, transform: `translate(${positions.get(flow.id)})` },
      svg("title", {}, [flow.id, ...flow.files].join("\n")),
      svg("rect", { width: WIDTH, height: HEIGHT, rx: 9 }),
      svg("circle", { cx: 17, cy: 19, r: 4 }),
      svg("text", { x: 30, y: 23, class: "name" }, flow.id.length > 24 ? `${flow.id.slice(0, 23)}…` : flow.id),
      svg(
        "text",
        { x: 30, y: 41 },
        LABELS_BY_PHASE[flow.phase] ?? flow.phase,
        flowTasks.length > 0 && ` · ${formatCount(flowTasks.length, "task")}`,
      ),
    );
  }

  const rowCount = Math.max(...columns.map((column) => column.length));
  return svg(
    "svg",
    {
      role: "img",
      "aria-label": "Task graph",
      width: waves.length * (WIDTH + GAP_X) - GAP_X + 2,
      height: TOP + rowCount * (HEIGHT + GAP_Y) - GAP_Y + 2,
    },
    waves.map((wave, x) => svg("text", { x: 2 + x * (WIDTH + GAP_X), y: 13 }, `Wave ${wave}`)),
    flows.map((flow) =>
      flow.calls.filter((called) => positions.has(called)).map((called) => renderArrow(flow.id, called)),
    ),
    flows.map(renderNode),
  );
}

// Small helpers for the page. Users' names only ever go in as text nodes.

const byId = (id) => document.getElementById(id);

function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value !== false) node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

function svgEl(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const textAt = (column, index) => column.texts[column.at[index]];
const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const tinted = (behaviour) => `--colour: ${behaviour?.colour ?? "#777"}`;
const counted = (number) => number.toLocaleString("en").replace("-", "−");
const unbroken = (bin) => bin.replace(/(\d) (?!to |up$)/g, "$1\u00a0");
const meter = (percent) => el("span", { class: "meter" }, el("i", { style: `width: ${percent}%` }));

function swatch(behaviour) {
  const dashes = behaviour.dashes.map((length) => length * 1.5).join(" ");
  const line = { d: "M0 6h12", stroke: behaviour.colour, "stroke-width": 12, "stroke-dasharray": dashes };
  return svgEl("svg", { class: "swatch", viewBox: "0 0 12 12" }, svgEl("path", line));
}

function showTabs(box, contents, choose, first = 0) {
  const select = (chosen) => {
    buttons.forEach((button, index) => button.setAttribute("aria-pressed", index === chosen));
    choose(chosen);
  };
  const buttons = contents.map((content, index) =>
    el("button", { onclick: () => select(index) }, ...content));
  box.replaceChildren(...buttons);
  select(first);
}

// A context in CSS pixels that is sharp on dense screens.
function sizedContext(canvas, width = canvas.clientWidth, height = canvas.clientHeight) {
  canvas.width = Math.max(1, width * devicePixelRatio);
  canvas.height = Math.max(1, height * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

// An arrow for the way that an action's wheel speeds move the robot, which faces up.
function actionIcon([left, right]) {
  const ahead = left + right;
  const turn = (right - left) / (Math.abs(left) + Math.abs(right) || 1);
  let path = "M8 14V2M4 6l4-4 4 4";
  if (!left && !right) path = "M4.5 4.5h7v7h-7z";
  else if (Math.abs(turn) > 0.95 && left * right < 0) path = "M3 9a5 5 0 1 0 2-4.5M5.5 1L4.5 5l4 .5";
  else if (Math.abs(turn) > 0.5) path = "M12 14v-4a4 4 0 0 0-4-4H2.5M6 2.5L2.5 6 6 9.5";
  else if (turn) path = "M10.5 14c0-5-2-8-6-11M4 8V3h5";
  const flips = `scale: ${turn * (ahead < 0 ? -1 : 1) < 0 ? -1 : 1} ${ahead < 0 ? -1 : 1}`;
  return svgEl("svg", { class: "icon", viewBox: "0 0 16 16", style: flips }, svgEl("path", { d: path }));
}

const actionLabel = (action) => [actionIcon(action.wheels), action.name];

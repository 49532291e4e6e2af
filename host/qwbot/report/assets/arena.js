// The view from above: the arena and the path or, with no positions, the robot's surroundings.

const TRAIL_S = 8;
const RINGS_CM = [20, 40, 60];
const FLOOR = "#faf8f3";

function strokeLine(context, [x1, y1, x2, y2], width, colour) {
  context.beginPath();
  context.moveTo(x1, y1);
  context.lineTo(x2, y2);
  context.lineWidth = width;
  context.strokeStyle = colour;
  context.stroke();
}

function drawFloor(context, arena) {
  context.fillStyle = FLOOR;
  context.fillRect(0, 0, ...arena.size);
  for (const patch of arena.patches) disc(context, ...patch, "#cfccc4");
  if (arena.lamp) {
    const glow = context.createRadialGradient(...arena.lamp, 0, ...arena.lamp, 0.45);
    glow.addColorStop(0, "rgb(245 197 24 / 0.75)");
    glow.addColorStop(1, "rgb(245 197 24 / 0)");
    context.fillStyle = glow;
    context.fillRect(0, 0, ...arena.size);
  }
  for (const piece of arena.tape) strokeLine(context, piece, piece[4], "#3b3f45");
}

function drawWalls(context, arena, pixel) {
  context.fillStyle = "#e2d9c5";
  for (const corners of arena.boxes) {
    context.beginPath();
    for (const corner of corners) context.lineTo(...corner);
    context.fill();
  }
  for (const wall of arena.walls) strokeLine(context, wall, 2.5 * pixel, "#8a8578");
}

function drawPath(context, episode, first, last, width) {
  for (let start = first, end = first; start < last; start = end) {
    const winner = episode.winner[start];
    while (end < last && episode.winner[end] === winner) end += 1;
    context.beginPath();
    for (let index = start; index <= end; index += 1) {
      context.lineTo(episode.x_mm[index] / 1000, episode.y_mm[index] / 1000);
    }
    const { colour, dashes, when } = episode.tables.behaviours[winner] ?? { colour: INK, dashes: [] };
    const ownWidth = when ? 1.7 * width : width;
    // A pale edge keeps the colour readable on black tape.
    context.setLineDash([]);
    context.lineCap = "butt";
    context.lineWidth = ownWidth + 0.7 * width;
    context.strokeStyle = FLOOR;
    context.stroke();
    context.lineWidth = ownWidth;
    context.lineCap = dashes.length ? "butt" : "round";
    context.setLineDash(dashes.map((length) => length * context.lineWidth));
    context.strokeStyle = colour;
    context.stroke();
  }
  context.setLineDash([]);
}

function drawRings(context, originX, originY, scale) {
  context.font = "12px system-ui, sans-serif";
  context.strokeStyle = "#ddd8cc";
  context.fillStyle = "#6b675c";
  context.textAlign = "center";
  for (const cm of RINGS_CM) {
    context.beginPath();
    context.arc(originX, originY, (cm / 100) * scale, 0, 2 * Math.PI);
    context.stroke();
    context.fillText(`${cm} cm`, originX + (cm / 100) * scale, originY + 16);
  }
}

function arenaLegend({ arena }) {
  if (!arena) return ["The log has no positions. Arcs mark sonar echoes."];
  const things = { box: arena.boxes.length, tape: arena.tape.length, patch: arena.patches.length, lamp: arena.lamp, echo: true };
  const keys = Object.keys(things).filter((name) => things[name]);
  const size = arena.size.map((side) => side.toFixed(1)).join(" × ");
  return [...keys.map((name) => el("span", { class: `key ${name}` }, name)), el("span", {}, `${size} m`)];
}

class ArenaView {
  constructor(canvas, episode) {
    Object.assign(this, { canvas, episode });
    const [width, depth] = episode.arena?.size ?? [4, 2.8];
    canvas.style.setProperty("--shape", clamp(width / depth, 0.5, 3));
    byId("legend").replaceChildren(...arenaLegend(episode));
    this.resize();
  }

  // What never moves is drawn once, so that a frame costs the same however long the episode is.
  resize() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const { arena, winner } = this.episode;
    this.context = sizedContext(this.canvas);
    this.backdrop = el("canvas");
    const context = sizedContext(this.backdrop, width, height);
    this.scale = arena ? Math.min((width - 4) / arena.size[0], (height - 4) / arena.size[1]) : width / 1.4;
    if (!arena) {
      this.origin = [width / 2, height * 0.82];
      context.fillStyle = FLOOR;
      context.fillRect(0, 0, width, height);
      // Ranges count from the sonar, not from the middle of the robot.
      const noseM = this.episode.robot.sonars.front?.ahead_m ?? 0;
      drawRings(context, width / 2, this.origin[1] - noseM * this.scale, this.scale);
      return;
    }
    this.origin = [(width - arena.size[0] * this.scale) / 2, (height + arena.size[1] * this.scale) / 2];
    this.enterWorld(context);
    drawFloor(context, arena);
    drawWalls(context, arena, 1 / this.scale);
    context.globalAlpha = 0.62;
    drawPath(context, this.episode, 0, winner.length - 1, 1.6 / this.scale);
  }

  enterWorld(context) {
    context.translate(...this.origin);
    context.scale(this.scale, -this.scale);
    context.lineCap = context.lineJoin = "round";
  }

  show(index) {
    const { context, episode, canvas } = this;
    context.clearRect(0, 0, canvas.width, canvas.height);
    context.drawImage(this.backdrop, 0, 0, canvas.clientWidth, canvas.clientHeight);
    context.save();
    this.enterWorld(context);
    if (episode.arena) {
      const first = Math.max(0, index - Math.round(TRAIL_S / episode.step_s));
      drawPath(context, episode, first, index, 2.8 / this.scale);
      context.translate(episode.x_mm[index] / 1000, episode.y_mm[index] / 1000);
    }
    context.rotate(episode.arena ? episode.heading_mrad[index] / 1000 : Math.PI / 2);
    const colour = episode.tables.behaviours[episode.winner[index]]?.colour ?? INK;
    drawRobot(context, episode, index, colour, 1 / this.scale);
    context.restore();
  }
}

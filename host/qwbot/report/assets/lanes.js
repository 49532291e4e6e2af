// The whole episode at a glance: a lane for each behaviour and each reflex, to scrub along.

function paintLane(canvas, count, layers) {
  const context = sizedContext(canvas);
  const step = canvas.clientWidth / count;
  for (const { holds, colour, alpha } of layers) {
    context.fillStyle = colour;
    context.globalAlpha = alpha;
    for (let start = 0; start < count; start += 1) {
      if (!holds(start)) continue;
      let end = start + 1;
      while (end < count && holds(end)) end += 1;
      context.fillRect(start * step, 0, Math.max((end - start) * step, Math.min(1, 4 * step)), canvas.clientHeight);
      start = end;
    }
  }
}

function lanesOf(episode) {
  const behaviours = episode.tables.behaviours.map(({ name, colour }, own) => ({
    name,
    layers: [
      { holds: (index) => episode.stakes[own][index] !== null, colour, alpha: 0.22 },
      { holds: (index) => episode.winner[index] === own, colour, alpha: 1 },
    ],
  }));
  const reflexes = episode.tables.reflexes.map((name, own) => ({
    name: `reflex ${name}`,
    layers: [{ holds: (index) => episode.reflex[index] === own, colour: INK, alpha: 1 }],
  }));
  return [...behaviours, ...reflexes.filter((_, own) => episode.reflex.includes(own))];
}

function shareText(episode, lane) {
  const count = episode.winner.filter((_, index) => lane.layers.at(-1).holds(index)).length;
  const percent = (100 * count) / episode.winner.length;
  return count && percent < 1 ? "<1%" : `${percent.toFixed(0)}%`;
}

class LanesView {
  constructor(box, episode, seek) {
    this.count = episode.winner.length;
    this.lanes = lanesOf(episode).map((lane) => ({ ...lane, canvas: el("canvas") }));
    this.cursor = el("b");
    const follow = (event) => {
      if (event.buttons) seek(Math.floor((event.offsetX / pad.clientWidth) * this.count));
    };
    const grab = (event) => {
      pad.setPointerCapture(event.pointerId);
      follow(event);
    };
    const pad = el("div", { class: "pad", onpointerdown: grab, onpointermove: follow }, this.cursor);
    const cells = this.lanes.flatMap((lane) => [
      el("span", { title: lane.name }, lane.name),
      lane.canvas,
      el("small", {}, shareText(episode, lane)),
    ]);
    box.replaceChildren(...cells, pad);
    this.resize();
  }

  resize() {
    for (const lane of this.lanes) paintLane(lane.canvas, this.count, lane.layers);
  }

  show(index) {
    this.cursor.style.left = `${(100 * (index + 0.5)) / this.count}%`;
  }
}

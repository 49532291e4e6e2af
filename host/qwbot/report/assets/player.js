// Play, pause, scrub and keys. Every view is told which decision to show.

class Player {
  constructor() {
    byId("play").onclick = () => this.toggle();
    byId("previous").onclick = () => this.seek(this.takeover(-1));
    byId("next").onclick = () => this.seek(this.takeover(1));
    byId("scrub").oninput = (event) => this.seek(event.target.valueAsNumber);
    addEventListener("keydown", (event) => this.press(event));
  }

  load(episode, views, index) {
    Object.assign(this, { episode, views, last: episode.winner.length - 1 });
    byId("scrub").max = this.last;
    this.seek(index);
  }

  // The first decision of the next spell of winning, or of the one before.
  takeover(direction) {
    const { winner } = this.episode;
    let index = this.index + direction;
    while (index > 0 && index < this.last && winner[index] === winner[index - 1]) index += direction;
    return index;
  }

  press(event) {
    const onButton = event.key === " " && event.target.matches("button:not([aria-pressed=true])");
    if (onButton || event.target.matches("select") || event.ctrlKey || event.metaKey || event.altKey) return;
    const stride = event.shiftKey ? 10 : 1;
    const act = {
      " ": () => this.toggle(),
      arrowleft: () => this.seek(this.index - stride),
      arrowright: () => this.seek(this.index + stride),
      p: () => this.seek(this.takeover(-1)),
      n: () => this.seek(this.takeover(1)),
    }[event.key.toLowerCase()];
    if (!act) return;
    event.preventDefault();
    act();
  }

  seek(index) {
    this.setPlaying(false);
    this.show(index);
  }

  show(index) {
    const { first_s: firstS, step_s: stepS } = this.episode;
    this.index = clamp(index, 0, this.last);
    const time = `${(firstS + this.index * stepS).toFixed(Math.round(stepS * 1000) % 100 ? 2 : 1)} s`;
    byId("scrub").value = this.index;
    byId("scrub").ariaValueText = byId("clock").textContent = time;
    for (const view of this.views) view.show(this.index);
  }

  setPlaying(playing) {
    this.playing = playing;
    cancelAnimationFrame(this.frame);
    byId("play").ariaLabel = playing ? "Pause" : "Play";
  }

  toggle() {
    this.setPlaying(!this.playing);
    if (!this.playing) return;
    let position = this.index === this.last ? 0 : this.index;
    let before = null;
    const advance = (now) => {
      // A tab that was hidden carries on from where it was.
      const passedS = Math.min(0.25, (now - (before ?? now)) / 1000);
      before = now;
      position += (passedS * byId("speed").value) / this.episode.step_s;
      if (Math.floor(position) !== this.index) this.show(Math.floor(position));
      if (this.index === this.last) this.setPlaying(false);
      else this.frame = requestAnimationFrame(advance);
    };
    this.frame = requestAnimationFrame(advance);
  }
}

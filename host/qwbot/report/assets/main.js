// Unpacks the page's data and wires the views to the player.

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// The first takeover says more about the robot than its first moment does.
const openingMoment = ({ winner }) => Math.max(0, winner.findIndex((each) => each !== winner[0]));

const data = await unpack(byId("data").textContent);
const episodes = data.episodes.map((episode) => ({ ...episode, tables: data.tables[episode.tables] }));
const player = new Player();
let heatMap = null;

function openEpisode(episode) {
  if (heatMap?.tables === episode.tables) heatMap.episode = episode;
  else heatMap = new HeatMap(episode);
  const views = [
    new ContestView(episode),
    new ArenaView(byId("arena"), episode),
    new LanesView(byId("lanes"), episode, (index) => player.seek(index)),
    heatMap,
  ];
  player.load(episode, views, openingMoment(episode));
}

const episodeTabs = episodes.map(({ title, caption }) => [title, el("small", {}, caption)]);
showTabs(byId("episodes"), episodeTabs, (chosen) => openEpisode(episodes[chosen]));
addEventListener("resize", () => {
  for (const view of player.views) view.resize?.();
  player.show(player.index);
});

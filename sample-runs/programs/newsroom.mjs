// Seven agents put out a morning edition, and make a few mistakes. Appends to busy-run.jsonl in the current folder.

import { Recorder } from "./boardwatch_recorder.mjs";

const STORIES = [
  ["ferry", "Night ferry returns in May", "port authority", "The last boat will leave at 23:40."],
  ["library", "Library opens on Sundays", "council minutes", "The trial runs for six months."],
  ["bridge", "Old bridge shuts for repairs", "roads office", "Buses 4 and 9 take the ring road."],
  ["market", "Fish market moves to the quay", "traders' guild", "All 31 stalls keep their rents."],
  ["storm", "Gales expected on Friday", "weather service", "Gusts may reach 95 km/h."],
  ["school", "North school gets a new roof", "school board", "Work starts in the summer break."],
  ["tides", "Tidal turbine passes first test", "energy co-op", "It ran for 72 hours at 1.2 MW."],
  ["cafe", "Café Señal turns fifty", "town archive", "Coffee costs 1977 prices on Saturday."],
  ["rowing", "Rowers take the regional cup", "rowing club", "They won by two lengths."],
  ["lanterns", "Lantern festival (元宵节) draws 4,000", "festival office", "The parade took two hours."],
  ["water", "Water bills rise by 3%", "water company", "A typical home pays 11 euros more."],
  ["clinic", "Clinic adds evening hours", "health district", "Doors stay open until 21:00."],
];

let seed = 7;
/** A repeatable number below `limit`. @param {number} limit */
function roll(limit) {
  seed = (seed * 48271) % 2147483647;
  return seed % limit;
}

let now = Date.UTC(2026, 2, 9, 5, 30);
const recorder = new Recorder("busy-run.jsonl", () => new Date((now += 150 + roll(4000))));

/** A versioned board that checks for stale writes only where a writer asks it to. */
class Board {
  version = 0;
  /** The version that last wrote each field. @type {Map<string, number>} */
  writtenAt = new Map();
  /** The version each writer last read. @type {Map<string, number>} */
  seen = new Map();

  /** @param {string} writer @param {string} [field] */
  read(writer, field) {
    this.seen.set(writer, this.version);
    recorder.read(writer, field);
  }

  /**
   * @param {string} writer @param {string} field @param {unknown} value
   * @param {{ op?: "set", check?: boolean, note?: string }} options
   */
  write(writer, field, value, { check = false, ...options } = {}) {
    const base = this.seen.get(writer) ?? 0;
    const accepted = !check || (this.writtenAt.get(field) ?? 0) <= base;
    if (accepted) this.writtenAt.set(field, ++this.version);
    recorder.write(writer, field, value, { ...options, base, version: accepted ? this.version : undefined, accepted });
    return accepted;
  }
}

const board = new Board();
/** @type {string[]} */
const frontPage = [];

/** @param {string} slug @param {string} source @param {string} detail */
function research(slug, source, detail) {
  board.read("researcher", "assignment");
  const found = [`[${slug}] ${source}: ${detail}`];
  if (slug === "market") board.write("researcher", "sources", found, { op: "set", note: "Restarted with an empty cache." });
  else board.write("researcher", "sources", found);
  board.write("researcher", "tokens_used", 400 + roll(900));
  board.read("archivist", "assignment");
  board.write("archivist", "sources", [`[${slug}] archive: ${2 + roll(9)} earlier reports`]);
}

/** @param {string} slug @param {string} title @param {string} source @param {string} detail */
function writeUp(slug, title, source, detail) {
  const lines = [`${title}.`, detail];
  const credit = `Source: ${source}.`;
  const checked = `Figures checked on ${2 + roll(6)} March.`;
  board.read("reporter");
  board.write("reporter", "draft", lines.join("\n"));
  board.write("reporter", "tokens_used", 1200 + roll(1500));
  board.write("reporter", "stages", { [slug]: "drafted" });
  board.read("checker", "draft");
  if (slug === "storm") board.read("copydesk", "draft"); // Too early: the checker has yet to write.
  board.write("checker", "draft", [...lines, checked].join("\n"));
  board.write("checker", "review", { story: slug, claims: { checked: 3 + roll(5), doubtful: 0 }, passed: true });
  if (slug !== "storm") {
    board.read("copydesk", "draft");
    lines.push(checked);
  }
  board.write("copydesk", "draft", [...lines, credit].join("\n"));
  board.write("copydesk", slug === "cafe" ? "headlne" : "headline", title);
  board.write("copydesk", "tokens_used", 200 + roll(300));
}

/** @param {string} slug */
function layOut(slug) {
  const page = () => ({ lead: frontPage[0], below: frontPage.slice(1) });
  board.read("layout");
  if (slug === "tides") {
    // Layout retries without reading again, so it is refused until it gives in and reads.
    board.read("editor", "front_page");
    frontPage.reverse();
    board.write("editor", "front_page", page(), { check: true, note: "The newest story leads." });
    const stale = { lead: frontPage.at(-1), below: [...frontPage.slice(0, -1).reverse(), slug] };
    for (let tries = 0; tries < 8 && !board.write("layout", "front_page", stale, { check: true }); tries++);
    board.read("layout", "front_page");
  }
  frontPage.push(slug);
  board.write("layout", "front_page", page(), { check: true });
  board.write("layout", "stages", { [slug]: "placed" });
  if (slug === "rowing") board.write("layout", "headline", "Rowers take cup", { note: "Cut to fit one column." });
}

recorder.declare({
  edition: { owner: "editor" },
  assignment: { owner: "editor" },
  sources: { reducer: "append" },
  draft: {},
  review: { owner: "checker" },
  headline: { owner: ["copydesk", "editor"] },
  front_page: {},
  stages: { reducer: "merge" },
  stories_filed: {},
  tokens_used: { reducer: "add" },
});
board.write("editor", "edition", { date: "2026-03-09", pages: 8, status: "open" });
for (const [filed, [slug, title, source, detail]] of STORIES.entries()) {
  board.read("editor");
  board.write("editor", "assignment", { story: slug, words: 150 + 50 * roll(6), desk: { name: "local", urgent: slug === "storm" } });
  recorder.message("editor", "reporter", `Next: ${slug}. Start with the ${source}.`);
  research(slug, source, detail);
  writeUp(slug, title, source, detail);
  layOut(slug);
  board.read("archivist", "stories_filed");
  if (slug === "water") {
    board.read("editor", "stories_filed");
    board.write("editor", "stories_filed", filed + 1, { note: "Counts a late wire story." });
  }
  board.write("archivist", "stories_filed", filed + 1);
}
board.read("editor");
board.write("editor", "edition", { date: "2026-03-09", pages: 8, status: "sent to press" });

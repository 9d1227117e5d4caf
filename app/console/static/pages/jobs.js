import { get, path, send } from "../api.js";
import { bars } from "../charts/bars.js";
import { button } from "../controls.js";
import { fill, h } from "../dom.js";
import { brief, moment, score, sentence } from "../format.js";
import { refresh, to, versionPage } from "../navigation.js";
import {
  badge,
  card,
  columns,
  empty,
  facts,
  failure,
  heading,
  link,
  notes,
  repeat,
} from "../panels.js";

import { can } from "../session.js";
import { paged, table } from "../tables.js";
import { scores } from "./scoring.js";

const TONES = { running: "active", succeeded: "good", failed: "bad" };
const KINDS = {
  train: "Training",
  importance: "Explaining",
  score: "Scoring",
  retrain: "Retraining",
};

const isUnfinished = ({ status }) => status === "queued" || status === "running";
const kindOf = ({ kind }) => KINDS[kind] ?? sentence(kind);

function duration({ started_at, finished_at }) {
  if (!started_at || !finished_at) return "–";
  const seconds = (Date.parse(finished_at) - Date.parse(started_at)) / 1000;
  return seconds < 120 ? `${brief(seconds)} s` : `${brief(seconds / 60)} min`;
}

/** Keep `update` told of a job, for as long as it is unfinished and `element` is on the page. */
function follow(element, job, update) {
  if (!isUnfinished(job)) return element;
  return repeat(element, 600, async () => {
    job = await get(path`jobs/${job.id}`).catch(() => job); // a restart does not end a job
    update(job);
    return isUnfinished(job);
  });
}

/** A job's progress, which gives way to its error or its outcome. */
export function progress(job) {
  const bar = h("progress", { "aria-label": "Progress" });
  const stage = h("span", { role: "status" });
  const cancel = can("write") && button("Cancel", () => send("POST", path`jobs/${job.id}/cancel`));
  const place = h(
    "div.stack",
    h("div.row.apart", stage, cancel),
    bar,
    h("p.quiet", "The job goes on if you leave this page."),
  );
  function update(job) {
    bar.value = job.progress;
    if (stage.textContent !== `${sentence(job.stage)}…`) fill(stage, `${sentence(job.stage)}…`);
    if (job.status === "succeeded") fill(place, notes(job.warnings), outcome(job));
    if (job.status === "failed") fill(place, failure({ message: job.error }));
    if (job.status === "cancelled") fill(place, h("p", "The job was cancelled."));
  }
  update(job);
  return follow(place, job, update);
}

export function jobs() {
  const list = (items) => {
    const listing = table(items, [
      ["Job", (job) => link(to`jobs/${job.id}`, `${kindOf(job)} ${job.model}`), "name"],
      ["Status", ({ status }) => badge(status, TONES[status])],
      ["Corpus", ({ corpus }) => corpus ?? "–"],
      ["Version", ({ version }) => version ?? "–", "number"],
      ["Took", duration, "number"],
      ["Submitted", ({ created_at }) => moment(created_at), "number"],
    ]);
    const next = items.findLast(isUnfinished);
    if (next) follow(listing, next, ({ status }) => status !== next.status && refresh());
    return card(null, null, listing);
  };
  return [
    heading("Jobs", { about: "Training and other work that runs in the background." }),
    paged(
      (page) => get("jobs", page),
      list,
      empty(
        "No jobs yet",
        "Open a corpus to train a model on it.",
        link(to`corpora`, "See the corpora"),
      ),
    ),
  ];
}

export async function job(id) {
  const found = await get(path`jobs/${id}`);
  const details = [
    [
      "Corpus",
      found.corpus && [
        link(to`corpora/${found.corpus}`, found.corpus),
        `, version ${found.corpus_version}`,
      ],
    ],
    ["Submitted", `${moment(found.created_at)} by ${found.created_by}`],
    ["Id", h("code", id)],
  ];
  return [
    heading(`${kindOf(found)} ${found.model}`, {
      above: [["Jobs", to`jobs`]],
    }),
    card(null, null, progress(found)),
    card(null, null, facts(details.filter(([, value]) => value))),
  ];
}

function outcome(job) {
  if (job.kind === "importance") return importanceBars(job.result);
  if (job.kind === "score") return scores(job);
  const { promotion } = job.result;
  return h(
    "div.row.apart",
    h(
      "p",
      `Version ${job.version} is ready. It took ${duration(job)}.`,
      promotion?.promoted && ` It is now in production. ${promotion.detail}`,
    ),
    h("a.button.primary", { href: versionPage(job) }, "Read the report"),
  );
}

function importanceBars(result) {
  const chart = (title, entries) => {
    const bar = ({ column, term, log_loss_increase: value }) => ({
      name: term ?? column,
      value: Math.max(value, 0),
      text: score(value),
    });
    return (
      entries.length > 0 &&
      h("div.stack", h("h3", `Rise in log loss, by ${title}`), bars(entries.map(bar)))
    );
  };
  return columns(chart("column", result.columns), chart("word", result.terms));
}

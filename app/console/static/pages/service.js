// The whole service at a glance.

import { get } from "../api.js";
import { h } from "../dom.js";
import { brief, bytes, count, percent, plural } from "../format.js";
import { to } from "../navigation.js";
import { card, figures, heading, link, live, notes } from "../panels.js";
import { table } from "../tables.js";
import { driftBadge } from "./traffic.js";

const time = (seconds) => (seconds < 1 ? `${brief(seconds * 1000)} ms` : `${brief(seconds)} s`);

export const service = () => [
  heading("Service", {
    about: "Models and jobs across every replica, and requests to this server since it started.",
  }),
  live(summary),
];

async function summary() {
  const { jobs, aliases, server } = await get("summary");
  // Probes would swamp these figures, and /readyz fails by design during a start.
  const routes = server.routes.filter(({ route }) => route.startsWith("/v"));
  const sum = (field) => count(routes.reduce((total, route) => total + route[field], 0));
  const health = table(aliases, [
    ["Model", ({ model }) => link(to`models/${model}/traffic`, model), "name"],
    ["Alias", ({ alias, version }) => `${alias}, version ${version}`],
    ["Drift", ({ drift }) => driftBadge(drift)],
    ["Last hour", (row) => count(row.predictions_last_hour), "number"],
    ["Last day", (row) => count(row.predictions_last_day), "number"],
    ["Live accuracy", (row) => percent(row.live_accuracy), "number"],
    ["In validation", ({ scores }) => percent(scores.accuracy), "number"],
  ]);
  const latency = table(
    routes.sort((a, b) => b.total - a.total),
    [
      ["Route", ({ method, route }) => h("code", `${method} ${route}`)],
      ["Requests", ({ total }) => count(total), "number"],
      ["Refused", (row) => count(row.client_errors), "number"],
      ["Failed", (row) => count(row.server_errors), "number"],
      ["Mean", (row) => time(row.mean_seconds), "number"],
      ["Half within", (row) => time(row.p50_seconds), "number"],
      ["99% within", (row) => time(row.p99_seconds), "number"],
    ],
    "tall",
  );
  return [
    notes(
      jobs.runners
        ? []
        : ["No job runner is alive, so jobs will wait. Start one with: sortal worker"],
    ),
    figures(
      [
        "Predictions",
        count(server.predictions),
        `${plural(server.cache_versions, "version")} loaded, ${bytes(server.cache_bytes)}`,
      ],
      ["API requests", sum("total"), `${sum("server_errors")} failed`],
      ["Jobs running", count(jobs.counts.running), `${count(jobs.counts.queued)} waiting`],
      ["Jobs failed", count(jobs.failed_last_hour), "in the last hour"],
    ),
    aliases.length > 0 &&
      card("Models in service", "Their predictions, and how they are holding up.", health),
    card("Latency", "By route, the busiest first.", latency),
  ];
}

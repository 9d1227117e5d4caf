// A model's versions: comparing them, promoting one and rolling back.

import { corpusNames, get, path, send } from "../api.js";
import { checkbox, confirmed, field, form, select, submit } from "../controls.js";
import { fill, h } from "../dom.js";
import { algorithm, count, moment, percent, plural, score, signed } from "../format.js";
import { refresh, versionPage } from "../navigation.js";
import { announce, badge, card, later, link } from "../panels.js";
import { can } from "../session.js";
import { paged, table } from "../tables.js";

const production = (name) => path`models/${name}/aliases/production`;

export const SCORES = [
  ["Accuracy", (row) => percent((row.scores ?? row).accuracy), "number"],
  ["Macro F1", (row) => score((row.scores ?? row).macro_f1), "number"],
  ["Log loss", (row) => score((row.scores ?? row).log_loss), "number"],
];

export const aliasBadges = ({ aliases }, number) =>
  Object.entries(aliases)
    .filter(([, version]) => version === number)
    .map(([alias]) => badge(alias, alias === "production" ? "good" : "plain"));

export const versionOptions = ({ versions, aliases }) =>
  versions
    .toReversed()
    .map(({ version, ...rest }) => [
      version,
      `${version} · ${algorithm(rest.algorithm)}${version === aliases.production ? " · production" : ""}`,
    ]);

/** The service refuses a move that may break callers. Only then is forcing it offered. */
function move(text, { question, consequence, call }) {
  const force = Object.assign(checkbox("The callers are ready: do it anyway", { name: "force" }), {
    hidden: true,
  });
  async function act(values) {
    try {
      const { version } = await call({ force: values.has("force") });
      announce(`Version ${version} is now in production.`);
      refresh();
    } catch (error) {
      if (error.code === "breaking_change") force.hidden = false;
      throw error;
    }
  }
  return confirmed(text, { question, consequence, options: force, act });
}

function accuracy({ versions }, number) {
  const { scores } = versions.find(({ version }) => version === number);
  return scores.accuracy == null ? "not validated" : `${percent(scores.accuracy)} accurate`;
}

export function promotion(model, version) {
  const current = model.aliases.production;
  if (!can("write") || version === current) return null;
  return move("Promote", {
    question: `Put version ${version} in production?`,
    consequence: `Version ${version} (${accuracy(model, version)}) takes over from version ${current} (${accuracy(model, current)}) at once. You can roll back.`,
    call: (body) => send("PUT", production(model.name), { version, ...body }),
  });
}

export function versions(model) {
  const list = table(model.versions.toReversed(), [
    [
      "Version",
      (row) =>
        h(
          "div.row",
          link(versionPage(row), `Version ${row.version}`),
          aliasBadges(model, row.version),
        ),
      "name",
    ],
    ["Algorithm", (row) => algorithm(row.algorithm)],
    ...SCORES,
    ["Trained", ({ created_at }) => moment(created_at), "number"],
    can("write") && ["", ({ version }) => promotion(model, version), "number"],
  ]);
  return [
    card(null, null, list),
    model.versions.length > 1 && later(() => comparison(model)),
    history(model),
  ];
}

function history({ name }) {
  const rollBack = () =>
    move("Roll back", {
      question: "Undo the last promotion?",
      consequence: "The version that was in production before it takes over at once.",
      call: (body) => send("POST", `${production(name)}/rollback`, body),
    });
  const change = ({ action, version, previous_version: previous }) =>
    action === "rollback"
      ? `Rolled back from version ${previous} to ${version}`
      : previous
        ? `Promoted version ${version} over ${previous}`
        : `Began with version ${version}`;
  const list = (moves) => [
    table(moves, [
      ["Change", change],
      ["By", ({ actor }) => actor],
      ["When", ({ at }) => moment(at), "number"],
    ]),
    can("write") && moves.some((move) => move.previous_version) && h("div", rollBack()),
  ];
  return card(
    "Production history",
    null,
    paged((page) => get(`${production(name)}/history`, page), list, null, 10),
  );
}

async function comparison(model) {
  const result = h("div.stack", { role: "status" });
  const options = versionOptions(model);
  const [challenger] = options.find(([version]) => version !== model.aliases.production);
  const compare = async (values) => {
    fill(result);
    const body = {
      versions: values.getAll("versions").map(Number),
      corpus: values.get("corpus") || undefined,
    };
    fill(result, verdict(await send("POST", path`models/${model.name}/compare`, body)));
  };
  const fields = h(
    "div.fields",
    field("First version", select(options, model.aliases.production, { name: "versions" })),
    field("Second version", select(options, challenger, { name: "versions" })),
    field(
      "Judged on",
      select([["", "Their held-out rows"], ...(await corpusNames())], "", { name: "corpus" }),
    ),
  );
  return card(
    "Compare two versions",
    "Both answer the same rows, which neither was fitted to.",
    form(compare, fields, submit("Compare", "plain")),
    result,
  );
}

function verdict({ rows, versions, difference, better }) {
  const [first, second] = versions.map(({ version }) => version);
  const points = (share) => signed(share * 100);
  const { estimate, interval } = difference.accuracy;
  return [
    h(
      "p.lead",
      h(
        "strong",
        better ? `Version ${better} is better. ` : "Neither is clearly better. ",
      ),
      `On ${plural(rows, "row")}, version ${second} differs from version ${first} by ${points(estimate)} points`,
      interval ? ` (95% interval ${interval.map(points).join(" to ")}).` : ".",
    ),
    table(versions, [
      ["Version", ({ version }) => version],
      ...SCORES,
      [
        "Rows only it gets right",
        (row) =>
          count(row === versions[0] ? difference.only_first_right : difference.only_second_right),
        "number",
      ],
    ]),
  ];
}

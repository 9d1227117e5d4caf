import { address, get, path, send } from "../api.js";
import { confirmed } from "../controls.js";
import { h } from "../dom.js";
import { algorithm, brief, bytes, moment, sentence } from "../format.js";
import { go, to, versionPage, versionRoute } from "../navigation.js";
import { card, columns, facts, heading, link, tabs } from "../panels.js";
import { can } from "../session.js";
import { labelErrors } from "./label-errors.js";
import { learned } from "./learned.js";
import { report } from "./report.js";
import { aliasBadges, promotion } from "./versions.js";

export async function version(name, number, tab) {
  const route = versionRoute({ model: name, version: number });
  const [model, found] = await Promise.all([get(path`models/${name}`), get(route)]);
  const badges = aliasBadges(model, found.version);
  const remove = confirmed("Delete", {
    question: `Delete version ${number}?`,
    consequence: "It goes for good, with its report.",
    tone: "danger",
    act: () => send("DELETE", route).then(() => go(to`models/${name}`)),
  });
  const pages = {
    "": ["Report", report],
    learned: ["What it learned", learned],
    labels: ["Label errors", labelErrors],
    settings: ["Settings", settings],
  };
  return [
    heading(`${name}, version ${number}`, {
      above: [
        ["Models", to`models`],
        [name, to`models/${name}`],
      ],
      badges,
      about: `${algorithm(found.algorithm)}, trained ${moment(found.created_at)}`,
      actions: [
        can("write") && !badges.length && remove,
        h("a.button", { href: address(`${route}/export`) }, "Export"),
        promotion(model, found.version),
        h("a.button", { href: to`models/${name}/try/${number}` }, "Try the model"),
      ],
    }),
    tabs(versionPage(found), pages, tab, found),
  ];
}

function settings(version) {
  const { members, validation, text, embeddings, calibrated } = version.settings;
  const listed = (values) =>
    facts(
      Object.entries(values ?? {})
        .filter(([, value]) => value != null)
        .map(([name, value]) => [name, brief(value)]),
    );
  return columns(
    card(
      "Origin",
      null,
      facts([
        [
          "Corpus",
          version.corpus
            ? [
                link(to`corpora/${version.corpus}`, version.corpus),
                `, version ${version.corpus_version}`,
              ]
            : "–",
        ],
        ["Trained by", version.created_by],
        ["Calibrated", calibrated ? "Yes" : "No"],
        ["Size", bytes(version.size_bytes)],
        ["Columns", version.columns.map(({ name }) => name).join(", ")],
      ]),
    ),
    card("Validation", null, listed(validation)),
    members.map(({ params, weight, ...member }) =>
      card(
        algorithm(member.algorithm),
        members.length > 1 && `Weight ${brief(weight)} in the blend`,
        listed(params),
      ),
    ),
    text.map(({ column, unit, ...rest }) =>
      card(`${sentence(unit)}s of ${column}`, null, listed(rest)),
    ),
    embeddings && card("Encoder", null, listed(embeddings)),
  );
}

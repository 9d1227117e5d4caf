import { get, path, send } from "../api.js";
import { button, confirmed, copyable, field, form, NAME, submit } from "../controls.js";
import { h } from "../dom.js";
import { moment } from "../format.js";
import { refresh } from "../navigation.js";
import { badge, card, dialog, empty, heading } from "../panels.js";
import { paged, table } from "../tables.js";

const SCOPES = {
  predict: "Ask models for predictions.",
  read: "See corpora, jobs and reports.",
  write: "Read, and upload, train, promote and delete.",
  admin: "Everything, and manage keys.",
};

export function keys() {
  const revocation = ({ id, name, revoked_at }) =>
    revoked_at
      ? badge(`revoked ${moment(revoked_at)}`)
      : confirmed("Revoke", {
          question: `Revoke the key ${name}?`,
          consequence: "It stops working at once, and whoever signed in with it is signed out.",
          tone: "danger",
          act: () => send("DELETE", path`keys/${id}`).then(refresh),
        });
  const keyList = (items) =>
    table(items, [
      ["Name", ({ name }) => name, "name"],
      [
        "Scopes",
        ({ scopes }) =>
          h(
            "div.row",
            scopes.map((scope) => badge(scope)),
          ),
      ],
      ["Made", ({ created_at, created_by }) => `${moment(created_at)} by ${created_by}`],
      ["", revocation, "number"],
    ]);
  const changeList = (items) =>
    table(items, [
      ["Request", ({ method, path }) => h("code", `${method} ${path}`)],
      ["By", ({ actor }) => actor],
      ["When", ({ at }) => moment(at), "number"],
    ]);
  return [
    heading("Keys", {
      about: "Give each person and program a key of its own.",
      actions: button("New key", newKey, "primary"),
    }),
    card(
      null,
      null,
      paged(
        (page) => get("keys", page),
        keyList,
        empty("No stored keys", "Only the key in SORTAL_API_KEY works."),
      ),
    ),
    card(
      "Changes",
      "Every request that changed something.",
      paged((page) => get("audit", page), changeList, h("p.quiet", "None yet."), 10),
    ),
  ];
}

function newKey() {
  const create = async (values) => {
    const { key, name } = await send("POST", "keys", {
      name: values.get("name"),
      scopes: values.getAll("scopes"),
    });
    box.close();
    refresh();
    dialog(
      `The key ${name}`,
      h("p", "Copy it now. The server keeps only a hash, and cannot show it again."),
      copyable(key),
    );
  };
  const scope = ([value, about]) =>
    h(
      "label.choice",
      h("input", { type: "checkbox", name: "scopes", value, checked: value === "predict" }),
      h("strong", value),
      h("span.quiet", about),
    );
  const box = dialog(
    "New key",
    form(
      create,
      field("Name", h("input", { name: "name", autofocus: true, ...NAME })),
      h("fieldset", h("legend", "Scopes"), h("div.choices", Object.entries(SCOPES).map(scope))),
      submit("Create key"),
    ),
  );
}

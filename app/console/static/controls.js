// Buttons, fields and forms.

import { fill, h } from "./dom.js";
import { announce, dialog, failure, later } from "./panels.js";

export const NAME = {
  required: true,
  maxlength: 100,
  pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]*",
  title: "Letters, digits, dots, hyphens and underscores.",
  autocomplete: "off",
};

export function field(label, control, hint) {
  control.ariaLabel = label;
  if (hint) control.ariaDescription = hint;
  return h("label.field", h("span", label), control, hint && h("small.quiet", hint));
}

export const checkbox = (label, attributes) =>
  h("label.check", h("input", { type: "checkbox", ...attributes }), h("span", label));

/** Each option is a value, or a value and its title. */
export function select(options, chosen, attributes = {}) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  return h(
    "select",
    attributes,
    pairs.map(([value, title]) => h("option", { value, selected: value === chosen }, title)),
  );
}

/** A menu, and below it the view of whatever is chosen. */
export function chooser(label, options, view, chosen) {
  const menu = select(options, chosen, { onchange: () => place.show(() => view(menu.value)) });
  const place = later(() => view(menu.value));
  return [options.length > 1 && h("div.inline", field(label, menu)), place];
}

export const submit = (text, tone = "primary") =>
  h("div.row", h(`button.${tone}`, { type: "submit" }, text));

/** A form that is sent once at a time, and keeps what was typed when it fails. */
export function form(act, ...content) {
  const problem = h("div.stack");
  const element = h("form.stack", { onsubmit }, content, problem);
  async function onsubmit(event) {
    event.preventDefault();
    const values = new FormData(element);
    fill(problem);
    await busy(
      element,
      () => act(values),
      (error) => fill(problem, failure(error)),
    );
  }
  return element;
}

export function button(text, act, tone = "plain") {
  const explain = (error) => dialog("That did not work", failure(error));
  const element = h(
    `button.${tone}`,
    { type: "button", onclick: () => busy(element, act, explain) },
    text,
  );
  return element;
}

async function busy(element, act, explain) {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  try {
    await act();
  } catch (error) {
    explain(error);
  }
  element.ariaBusy = null;
}

/** A button that says what will happen, and waits for a yes. */
export function confirmed(text, { question, consequence, options, act, tone = "primary" }) {
  return button(text, () => {
    const agree = async (values) => {
      await act(values);
      box.close();
    };
    const box = dialog(question, form(agree, h("p", consequence), options, submit(text, tone)));
  });
}

export function copyable(text) {
  const block = h("pre", { tabindex: 0 }, text);
  const copy = async () => {
    getSelection().selectAllChildren(block);
    // Browsers keep the clipboard from pages on plain HTTP, except on localhost.
    await navigator.clipboard?.writeText(text);
    announce(navigator.clipboard ? "Copied." : "Selected. Press Ctrl+C to copy it.");
  };
  return h("div.copyable", block, button("Copy", copy));
}

/** The file input covers the whole zone, so the browser itself takes what is dropped. */
export function dropZone(hint, take = () => {}) {
  const title = h("strong", "Drop a file here, or choose one");
  const onchange = ({ target }) => {
    if (!target.files.length) return;
    fill(title, target.files[0].name);
    take(target.files[0]);
  };
  const input = h("input", {
    type: "file",
    name: "file",
    required: true,
    "aria-label": "File",
    onchange,
  });
  return h("label.drop", input, title, h("span.quiet", hint));
}

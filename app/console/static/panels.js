// The parts that pages are laid out with, and their empty, loading and failed states.

import { fill, h } from "./dom.js";

const LIVE_MILLISECONDS = 10_000;

export function heading(title, { above = [], about, actions, badges } = {}) {
  document.title = `${title} · Sortal`;
  const trail = above.map(([name, href]) => h("a", { href }, name));
  return h(
    "header.heading",
    h(
      "div",
      trail.length > 0 && h("nav.trail", { "aria-label": "Breadcrumb" }, trail),
      h("div.row", h("h1", title), badges),
      about && h("p.quiet", about),
    ),
    h("div.row", actions),
  );
}

/** `pages` maps the last part of an address to a title and a view. */
export function tabs(base, pages, current = "", ...subject) {
  if (!Object.hasOwn(pages, current)) throw new Error("There is no such page.");
  const links = Object.entries(pages).map(([name, [title]]) =>
    h(
      "a",
      { href: name ? `${base}/${name}` : base, "aria-current": name === current && "page" },
      title,
    ),
  );
  return [
    h("nav.tabs", { "aria-label": "Sections" }, links),
    later(() => pages[current][1](...subject)),
  ];
}

export const card = (title, about, ...content) =>
  h("section.card", title && h("header", h("h2", title), about && h("p.quiet", about)), content);

export const columns = (...cards) => h("div.columns", cards);
export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);
export const link = (href, text) => h("a", { href }, text);
export const notes = (texts) =>
  texts.length > 0 &&
  h(
    "div.note",
    texts.map((text) => h("p", text)),
  );
export const failure = (error, ...more) =>
  h("div.note.bad", { role: "alert" }, h("p", error.message), more);
export const empty = (title, about, action) =>
  h("div.empty", h("h2", title), h("p.quiet", about), action);

/** Headline numbers, each a name, a value and perhaps a remark. */
export const figures = (...entries) =>
  h(
    "dl.figures",
    entries.map(([name, value, remark]) =>
      h("div", h("dt", name), h("dd", value), remark && h("dd.quiet", remark)),
    ),
  );

export const facts = (entries) =>
  h(
    "dl.facts",
    entries.map(([name, value]) => h("div", h("dt", name), h("dd", value))),
  );

/** A place whose `show` takes a view that may be slow or fail. The latest call wins. */
export function slot() {
  const place = h("div.stack");
  let latest;
  place.show = async (view) => {
    const turn = (latest = Symbol());
    place.ariaBusy = "true";
    if (!place.firstChild)
      fill(place, h("div.loading", { role: "status", "aria-label": "Loading" }));
    let content;
    try {
      content = await view();
    } catch (error) {
      content = failure(
        error,
        h("button", { type: "button", onclick: () => place.show(view) }, "Try again"),
      );
    }
    if (turn !== latest) return;
    fill(place, content).ariaBusy = null;
  };
  return place;
}

export function later(view) {
  const place = slot();
  place.show(view);
  return place;
}

/** Call `update` again and again, until it returns false or the element leaves the page. */
export function repeat(element, milliseconds, update) {
  setTimeout(async () => {
    if (element.isConnected && (await update()) !== false) repeat(element, milliseconds, update);
  }, milliseconds);
  return element;
}

/** A view that keeps itself current, except while somebody is working in it. */
export function live(view) {
  const place = later(view);
  const isInUse = () =>
    place.matches(":focus-within") ||
    [...place.querySelectorAll(".scroll")].some((part) => part.scrollTop || part.scrollLeft);
  return repeat(place, LIVE_MILLISECONDS, async () => {
    if (document.hidden || isInUse()) return;
    await view().then(
      (content) => fill(place, content),
      () => place.show(view), // which says what went wrong
    );
  });
}

export function dialog(title, ...content) {
  const close = h("button.subtle", { onclick: () => box.close() }, "Close");
  const box = h(
    "dialog",
    { "aria-label": title, onclose: () => box.remove() },
    h("div.stack", h("header.heading", h("h2", title), close), content),
  );
  document.querySelector("main").append(box);
  box.showModal();
  return box;
}

export const announcements = h("div.toasts", { role: "status" });

export function announce(text) {
  const toast = h("p", text);
  fill(announcements, toast);
  setTimeout(() => toast.remove(), 5000);
}

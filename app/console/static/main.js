// The frame around every page, and which page an address shows.

import { ROOT } from "./api.js";
import { button } from "./controls.js";
import { fill, h } from "./dom.js";
import { corpora, corpus } from "./pages/corpora.js";
import { job, jobs } from "./pages/jobs.js";
import { keys } from "./pages/keys.js";
import { model, models } from "./pages/models.js";
import { signInPage } from "./pages/sign-in.js";
import { service } from "./pages/service.js";
import { train } from "./pages/train.js";
import { upload } from "./pages/upload.js";
import { version } from "./pages/version.js";
import { announcements, empty, failure, link, slot } from "./panels.js";
import { caller, can, resume, signIn, signOut } from "./session.js";

const PAGES = [
  [/^(?:models)?$/, "models", models],
  [/^models\/([^/]+)\/versions\/(\d+)(?:\/(\w+))?$/, "models", version],
  [/^models\/([^/]+)(?:\/(\w+)(?:\/(\d+))?)?$/, "models", model],
  [/^corpora$/, "corpora", corpora],
  [/^upload(?:\/([^/]+))?$/, "corpora", upload],
  [/^train\/([^/]+)(?:\/([^/]+))?$/, "corpora", train],
  [/^corpora\/([^/]+)(?:\/(\w+))?$/, "corpora", corpus],
  [/^jobs$/, "jobs", jobs],
  [/^jobs\/(\w+)$/, "jobs", job],
  [/^service$/, "service", service],
  [/^keys$/, "keys", keys],
  [
    /^/,
    null,
    () =>
      empty("There is no such page", "Its address may be mistyped.", link("#/", "See the models")),
  ],
];

const brand = () =>
  h(
    "a.brand",
    { href: "#/" },
    h("img", { src: new URL("static/icon.svg", ROOT), alt: "" }),
    "Sortal",
  );

function bar(section) {
  const sections = {
    models: "Models",
    corpora: "Corpora",
    jobs: "Jobs",
    service: "Service",
    ...(can("admin") && { keys: "Keys" }),
  };
  const links = Object.entries(sections).map(([name, title]) =>
    h("a", { href: `#/${name}`, "aria-current": name === section && "page" }, title),
  );
  const leave = Object.assign(button("Sign out", signOut, "subtle"), {
    title: `Signed in as ${caller.name}`,
  });
  return h(
    "header.bar",
    brand(),
    h("nav", { "aria-label": "Main" }, links),
    h("div.row", h("a", { href: new URL("docs", ROOT) }, "API"), leave),
  );
}

let showAgain;

function show(problem) {
  if (!caller) {
    fill(document.body, h("main.entrance", brand(), signInPage(show, problem)));
    document.querySelector("input").focus();
    return;
  }
  const address = location.hash.slice(2);
  const [pattern, section, page] = PAGES.find(([pattern]) => pattern.test(address));
  const place = slot();
  const main = h("main", { tabindex: -1 }, place);
  showAgain = () => {
    place.show(() => page(...pattern.exec(address).slice(1)));
    main.focus({ preventScroll: true });
  };
  fill(document.body, bar(section), main, announcements);
  scrollTo(0, 0);
  showAgain();
}

async function start() {
  const [, token] = location.hash.match(/^#sign-in=(.+)/) ?? [];
  if (token) history.replaceState(null, "", "#/");
  try {
    if (!caller) await resume();
    if (!caller && token) await signIn({ link: token });
    show();
  } catch (error) {
    show(failure(error));
  }
}

addEventListener("hashchange", start);
addEventListener("signedout", () => show());
addEventListener("refresh", () => showAgain());
start();

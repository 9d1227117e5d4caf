import { field, form, submit } from "../controls.js";
import { h } from "../dom.js";
import { card } from "../panels.js";
import { signIn } from "../session.js";

export function signInPage(entered, problem) {
  document.title = "Sign in · Sortal";
  const enter = async (values) => {
    await signIn({ key: values.get("key") });
    entered();
  };
  const key = h("input", {
    name: "key",
    type: "password",
    required: true,
    autocomplete: "current-password",
  });
  // Password managers file a password under a user name.
  const account = h("input", { autocomplete: "username", value: "Sortal", hidden: true });
  const hint = "The first is SORTAL_API_KEY, or in the file api-key in the server's data folder.";
  return card(
    null,
    null,
    h("h1", "Sign in"),
    problem,
    form(enter, account, field("API key", key, hint), submit("Sign in")),
  );
}

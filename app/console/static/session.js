// Who is signed in.

import { request, ROOT } from "./api.js";

const SESSION = new URL("session", ROOT);

export let caller = null;

export const can = (scope) => caller.scopes.includes(scope);

export async function resume() {
  caller = await request("GET", SESSION);
}

export async function signIn(proof) {
  caller = await request("POST", SESSION, proof);
}

export async function signOut() {
  await request("DELETE", SESSION);
  dispatchEvent(new Event("signedout"));
}

addEventListener("signedout", () => (caller = null));

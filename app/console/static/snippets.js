// A request as code to paste. Whatever was typed stays data in it.

import { address, path, ROOT } from "./api.js";

const shellWord = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

function pythonValue(value) {
  if (value === null) return "None";
  if (Array.isArray(value)) return `[${value.map(pythonValue).join(", ")}]`;
  if (typeof value !== "object") return JSON.stringify(value);
  return `{${Object.entries(value)
    .map((entry) => entry.map(pythonValue).join(": "))
    .join(", ")}}`;
}

export const curl = (
  model,
  body,
) => `curl ${shellWord(address(path`models/${model}/predict`).href)} \\
  -H "Authorization: Bearer $SORTAL_API_KEY" \\
  -H 'Content-Type: application/json' \\
  -d ${shellWord(JSON.stringify(body))}`;

export const python = (model, { inputs, version }) => `from sortal_client import Client

with Client(${pythonValue(ROOT.href.slice(0, -1))}) as client:
    reply = client.predict(${pythonValue(model)}, ${pythonValue(inputs)}${version ? `, version=${version}` : ""})
print(reply["predictions"][0])`;

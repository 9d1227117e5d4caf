// A request as code to paste. Whatever was typed stays data in it.

const shellWord = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

function pythonValue(value) {
  if (value === null) return "None";
  if (Array.isArray(value)) return `[${value.map(pythonValue).join(", ")}]`;
  if (typeof value !== "object") return JSON.stringify(value);
  return `{${Object.entries(value)
    .map((entry) => entry.map(pythonValue).join(": "))
    .join(", ")}}`;
}

export const curl = (url, body) => `curl ${shellWord(url)} \\
  -H "Authorization: Bearer $SORTAL_API_KEY" \\
  -H 'Content-Type: application/json' \\
  -d ${shellWord(JSON.stringify(body))}`;

export const python = (url, body) => `import os

import httpx

reply = httpx.post(
    ${pythonValue(url)},
    headers={"Authorization": f"Bearer {os.environ['SORTAL_API_KEY']}"},
    json=${pythonValue(body)},
)
print(reply.raise_for_status().json()["predictions"][0])`;

// Figures and names as people read them. What is undefined shows as a dash.

const or = (write) => (value) => (value == null ? "–" : write(value));
const formatter = (options) => or(new Intl.NumberFormat("en", options).format);
const decimals = (digits) => ({ minimumFractionDigits: digits, maximumFractionDigits: digits });

export const count = formatter({ maximumFractionDigits: 0 });
export const percent = formatter({ style: "percent", ...decimals(1) });
export const roundPercent = formatter({ style: "percent", maximumFractionDigits: 1 });
export const score = formatter(decimals(3));
export const signed = formatter({ signDisplay: "exceptZero", ...decimals(2) });

const compact = formatter({ notation: "compact", maximumSignificantDigits: 3 });
const plain = formatter({
  maximumSignificantDigits: 3,
  maximumFractionDigits: 0,
  roundingPriority: "morePrecision",
});

/** Any value, briefly. */
export const brief = or((value) => {
  if (typeof value !== "number")
    return typeof value === "object" ? JSON.stringify(value) : `${value}`;
  if (value && Math.abs(value) < 1e-3) return value.toExponential(1);
  return Math.abs(value) < 1e4 ? plain(value) : compact(value);
});

export const bytes = (size) => (size < 1e6 ? `${brief(size / 1e3)} kB` : `${brief(size / 1e6)} MB`);

export const moment = or((time) =>
  new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" }),
);

export const plural = (number, one, many = `${one}s`) =>
  `${count(number)} ${number === 1 ? one : many}`;

export const sentence = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

export const ALGORITHMS = {
  auto: "Automatic",
  logistic: "Logistic regression",
  naive_bayes: "Naive Bayes",
  tree: "Decision tree",
  forest: "Random forest",
  boosting: "Gradient boosting",
};

export const algorithm = (name) => ALGORITHMS[name] ?? sentence(name).replace("bayes", "Bayes");

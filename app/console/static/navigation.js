// A page's address is in the fragment, so the server needs one route and no path prefix matters.

import { path } from "./api.js";

export const to = (pieces, ...values) => `#/${path(pieces, ...values)}`;
export const versionPage = ({ model, version }) => to`models/${model}/versions/${version}`;
export const versionRoute = ({ model, version }) => path`models/${model}/versions/${version}`;

export const go = (page) => location.assign(page);
export const refresh = () => dispatchEvent(new Event("refresh"));

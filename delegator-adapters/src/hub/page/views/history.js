// Past requests, and messages: the latest first, and searchable.

import { read } from "../api.js";
import { attempts } from "../attempts.js";
import { recordRow } from "../cards/row.js";
import { button, fill, form, h, heading, keyedList } from "../dom.js";
import { follow, unfollow } from "../feed.js";
import { labelled, nameBox, setOptions } from "../input/fields.js";

const ROWS_AT_ONCE = 50;
const TYPING_PAUSE_MS = 250;
/** @type {[string, string][]} */
const DECISIONS = [
  ["", "Any"],
  ["allowed", "Allowed"],
  ["denied", "Denied"],
  ["answered", "Answered"],
  ["declined", "Declined"],
  ["no_reply", "No reply"],
];

/** Midnight where the owner is, some days after a date. @param {HTMLInputElement} date @param {number} days */
function midnight({ value }, days) {
  if (!value) return null;
  const time = new Date(`${value}T00:00`);
  time.setDate(time.getDate() + days);
  // A year that is half typed, such as 0020, is before any that the hub can name.
  return new Date(Math.min(Math.max(time.getTime() || 0, 0), Date.UTC(9999, 0))).toISOString();
}

/** @param {boolean} messages @param {() => void} changed */
function searchForm(messages, changed) {
  const text = h("input", {
    type: "search",
    "aria-label": "Search",
    placeholder: "Search",
    maxlength: "1000",
  });
  const project = setOptions(h("select"), [["", "Any"]]);
  const names = h("datalist", { id: "session-names" });
  const session = nameBox();
  session.setAttribute("list", names.id);
  const [from, to] = [h("input", { type: "date" }), h("input", { type: "date" })];
  const decision = setOptions(h("select"), DECISIONS);
  const filters = h(
    "div",
    { class: "filters" },
    labelled("Project", project),
    labelled("Session", session),
    labelled("From", from),
    labelled("To", to),
    !messages && labelled("Decision", decision),
  );
  // On a phone they would take half of the screen.
  const folded = h(
    "details",
    matchMedia("(min-width: 40rem)").matches ? { open: "" } : {},
    h("summary", {}, "Filters"),
    filters,
  );
  const element = form(changed, text, folded, names);
  element.role = "search";
  let timer = 0;
  element.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => element.isConnected && changed(), TYPING_PAUSE_MS);
  });
  return {
    element,
    /** @returns {Query & {type: "search"}} */
    query: () => ({
      type: "search",
      messages,
      text: text.value,
      project: project.value || null,
      session: session.value.trim() || null,
      since: midnight(from, 0),
      until: midnight(to, 1),
      resolution: /** @type {Schemas["Resolution"]} */ (decision.value) || null,
    }),
    /** @param {{project: string, name?: string}[]} seen */
    suggest(seen) {
      const known = Array.from(project.options, ({ value }) => value);
      const projects = [...new Set([...known, ...seen.map((one) => one.project)])].sort();
      setOptions(
        project,
        projects.map((name) => [name, name || "Any"]),
      );
      const listed = new Set(Array.from(names.options, ({ value }) => value));
      for (const name of new Set(seen.map((one) => one.name)))
        if (name && !listed.has(name)) names.append(h("option", { value: name }));
    },
  };
}

/** @param {string} title @param {boolean} messages @param {string} whenEmpty @returns {Section} */
function pastRecords(title, messages, whenEmpty) {
  const [list, status] = [h("div", { class: "stack rows" }), h("p", { class: "soft", role: "status" })];
  const showList = keyedList(list, (/** @type {RecordView} */ record) => recordRow(record));
  const { problem, say } = attempts(list);
  const search = searchForm(messages, begin);
  const earlier = button("Earlier", () => {
    found.wanted += ROWS_AT_ONCE;
    showMore(found);
  });

  /** One search. Its cursor is undefined until its first page is in, and null after its last. */
  const nothingYet = () => ({
    query: search.query(),
    records: /** @type {Map<string, RecordView>} */ (new Map()),
    cursor: /** @type {number | null | undefined} */ (undefined),
    behindLatest: /** @type {number | null | undefined} */ (undefined),
    wanted: ROWS_AT_ONCE,
    isReading: false,
  });
  let found = nothingYet();

  function draw() {
    const { query, records, cursor, wanted, isReading } = found;
    const all = [...records.values()].sort((a, b) => (b.seq ?? 0) - (a.seq ?? 0));
    const isWhole = cursor === null && all.length <= wanted;
    const isNarrowed = Object.entries(query).some(
      ([key, value]) => value && !["type", "messages"].includes(key),
    );
    showList(all.slice(0, wanted));
    search.suggest(all.map(({ project, session }) => ({ project, name: session?.name })));
    earlier.hidden = isWhole || cursor === undefined;
    const total = all.length ? `${all.length} in all.` : isNarrowed ? "Nothing matches." : whenEmpty;
    const partial =
      isReading || cursor === undefined ? "Looking…" : `The latest ${Math.min(wanted, all.length)}.`;
    fill(status, [isWhole ? total : partial]);
  }

  /** How many have been found with no gap before them. @param {typeof found} own */
  function searched({ records, cursor }) {
    return [...records.values()].filter(({ seq = 0 }) => seq >= (cursor ?? 0)).length;
  }

  /** The hub looks through one page at a time, and a page may have no match. @param {typeof found} own */
  async function showMore(own) {
    if (own.isReading) return draw();
    own.isReading = true;
    try {
      while (own === found && own.cursor && searched(own) < own.wanted) {
        draw();
        const before = own.cursor;
        const { page } = await read({ ...own.query, before });
        for (const record of page?.records ?? []) own.records.set(record.id, record);
        if (own.cursor === before) own.cursor = page?.earlier ?? null;
      }
      say([]);
    } catch {
      say(["The hub did not reply, so earlier ones have not been searched."]);
    }
    own.isReading = false;
    if (own === found) draw();
  }

  function begin() {
    const own = nothingYet();
    found = own;
    say([]);
    draw();
    /** @param {View} view */
    const show = ({ page }) => {
      for (const record of page?.records ?? []) own.records.set(record.id, record);
      // Whenever the latest page moves on, what lies behind it is read anew, so that no gap is left.
      const cursor = page?.earlier ?? null;
      if (cursor !== own.behindLatest) Object.assign(own, { cursor, behindLatest: cursor });
      showMore(own);
    };
    const refused = () => {
      own.cursor = null;
      draw();
    };
    follow(title, own.query, show, { refused });
  }

  return {
    element: h(
      "section",
      { class: "stack" },
      heading(title),
      search.element,
      status,
      list,
      problem,
      h("div", { class: "row" }, earlier),
    ),
    enter() {
      begin();
      follow("names", { type: "sessions", ended: true }, ({ sessions = [] }) => {
        search.suggest(sessions);
        unfollow("names");
      });
    },
    leave() {
      unfollow(title);
      found = nothingYet();
      showList([]);
    },
  };
}

export function messages() {
  return pastRecords("Messages", true, "No messages yet. Yours and those between agents appear here.");
}

export function history() {
  return pastRecords(
    "History",
    false,
    "Nothing has closed yet. Settled questions and permissions appear here.",
  );
}

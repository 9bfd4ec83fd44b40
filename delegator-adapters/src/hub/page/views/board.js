// A project's board: its latest notes, and a box for one more.

import { PAGE_ITEMS, read } from "../api.js";
import { attempts, explain } from "../attempts.js";
import { composer } from "../cards/composer.js";
import { frame, headerOf } from "../cards/frame.js";
import { execute } from "../commands.js";
import { button, emptyState, fill, h, heading, keyedList, plain, redrawer } from "../dom.js";
import { loadDraft, saveDraft } from "../drafts.js";
import { follow, unfollow } from "../feed.js";
import { labelled, nameBox } from "../input/fields.js";
import { may } from "../machine.js";
import { senderName } from "../words.js";

/** @param {NoteView} note @returns {Live<NoteView>} */
function noteCard({ seq, at, from, person, task, text }) {
  const { element, header, body } = frame("note", String(seq), `Note from ${senderName(from, person)}`);
  fill(header, headerOf({ kind: "note", name: senderName(from, person), at, facts: [task] }));
  fill(body, [h("p", { class: "prose" }, text)]);
  return { element, update() {} };
}

/** @returns {Section} */
export function board() {
  const element = h("section", { class: "stack" });
  const projects = h("datalist", { id: "projects" });
  const [project, task] = [nameBox(), nameBox()];
  // Each tab keeps to its own board once it is open, so this is no shared draft.
  project.value = loadDraft("board.project") ?? "";
  project.setAttribute("list", projects.id);
  const [list, doubt] = [h("div", { class: "stack wide" }), h("div", { class: "row", role: "status" })];
  const showList = keyedList(list, noteCard, ({ seq }) => String(seq));
  const drawDoubt = redrawer(doubt);
  const empty = emptyState("No notes", "Agents in the project can read its board. A note wakes no one.");
  const place = () => ({ project: project.value.trim(), task: task.value.trim() || null });
  const [posting, reading] = [attempts(element), attempts(list)];
  const earlier = button("Earlier", () => reading.attempt(readEarlier));
  /** The projects that have had a session. @type {string[]} */
  let known = [];
  /** Newest first; none until the hub has given them. @type {NoteView[] | undefined} */
  let notes;
  let hasEarlier = false;

  const lookalike = () => {
    const typed = place().project;
    return known.includes(typed)
      ? undefined
      : known.find((name) => name.toLowerCase() === typed.toLowerCase());
  };

  function draw() {
    showList(notes ?? []);
    empty.hidden = notes?.length !== 0;
    earlier.hidden = !hasEarlier;
    const meant = lookalike();
    const use = () => {
      project.value = meant ?? "";
      choose();
    };
    drawDoubt([meant, place().project], () =>
      meant
        ? [`No agent works in “${place().project}”. Did you mean “${meant}”?`, button(`Use ${meant}`, use)]
        : [],
    );
  }

  async function readEarlier() {
    const shown = notes;
    const { board = [] } = await read({ type: "board", ...place(), before: shown?.at(-1)?.seq });
    if (shown?.at(-1) !== notes?.at(-1)) return undefined;
    notes = [...(notes ?? []), ...board.toReversed()];
    hasEarlier = board.length === PAGE_ITEMS;
    draw();
    return undefined;
  }

  /** @param {View} view */
  function takeLatest({ board = [] }) {
    const older = notes?.filter(({ seq }) => seq < (board[0]?.seq ?? 0)) ?? [];
    // If none of those shown is on the latest page, others may lie between.
    const kept = older.length < (notes?.length ?? 0) ? older : [];
    if (!kept.length) hasEarlier = board.length === PAGE_ITEMS;
    notes = [...board.toReversed(), ...kept];
    draw();
  }

  function choose() {
    unfollow("board");
    saveDraft("board.project", project.value || null);
    notes = place().project ? undefined : [];
    hasEarlier = false;
    reading.say([]);
    draw();
    const refused = (/** @type {Error} */ error) =>
      reading.say(["That is no name of a project or a task.", ...explain(error).slice(0, 1)]);
    if (!notes) follow("board", { type: "board", ...place() }, takeLatest, { refused });
  }
  for (const input of [project, task]) input.addEventListener("change", choose);

  /** @type {(text: string, id: string) => Promise<View | undefined>} */
  const send = async (text, id) => {
    const { project: name } = place();
    const isNewBoard = text.trim() && name && !known.includes(name) && !notes?.length;
    if (
      isNewBoard &&
      !confirm(plain(`No agent works in “${name}”, so none would read this. Start a board there?`))
    )
      return undefined;
    return execute({ type: "post", ...place(), text }, id);
  };
  fill(element, [
    heading("Board"),
    h("div", { class: "filters" }, labelled("Project", project), labelled("Task (optional)", task), projects),
    doubt,
    may("message") &&
      composer({ draft: "board", label: "Write a note", verb: "Post", attempt: posting.attempt, send }),
    posting.problem,
    list,
    empty,
    reading.problem,
    h("div", { class: "row" }, earlier),
  ]);
  return {
    element,
    enter() {
      choose();
      follow("projects", { type: "sessions", ended: true }, ({ sessions = [] }) => {
        unfollow("projects");
        known = [...new Set(sessions.map((session) => session.project))];
        fill(
          projects,
          known.map((value) => h("option", { value })),
        );
        if (project.value || !known[0]) return draw();
        project.value = known[0];
        choose();
      });
    },
    leave() {
      for (const name of ["board", "projects"]) unfollow(name);
    },
  };
}

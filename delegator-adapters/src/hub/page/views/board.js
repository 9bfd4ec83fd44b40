// A project's board: its latest notes, and a box for one more.

import { read } from "../api.js";
import { composer } from "../cards/composer.js";
import { attempts, frame, headerOf } from "../cards/frame.js";
import { emptyState, fill, h, heading, textInput } from "../dom.js";
import { drafted } from "../drafts.js";
import { follow, unfollow } from "../feed.js";
import { partyName } from "../words.js";

/** @param {NoteView} note */
function noteCard({ seq, at, from, task, text }) {
  const { element, header, body } = frame("note", String(seq), `Note from ${partyName(from)}`);
  fill(header, headerOf({ kind: "note", name: partyName(from), at, facts: [task] }));
  fill(body, [h("p", { class: "prose" }, text)]);
  return element;
}

/** @returns {Section} */
export function board() {
  const element = h("section", { class: "stack" });
  const [project, task] = [drafted("board.project", textInput("Project")), textInput("Task (optional)")];
  const projects = h("datalist", { id: "projects" });
  project.setAttribute("list", projects.id);
  const list = h("div", { class: "stack wide" });
  const empty = emptyState("No notes", "Agents in the project can read its board. A note wakes no one.");
  const place = () => ({ project: project.value.trim(), task: task.value.trim() || null });
  const [posting, reading] = [attempts(element), attempts(list)];

  const choose = () =>
    reading.attempt(async () => {
      unfollow("board");
      fill(list, []);
      empty.hidden = false;
      if (!place().project) return undefined;
      /** @type {Query} */
      const query = { type: "board", ...place() };
      // A name that the hub refuses must not reach the poll that every view shares.
      await read(query);
      follow("board", query, ({ board = [] }) => {
        fill(list, board.map(noteCard).reverse());
        empty.hidden = board.length > 0;
      });
      return undefined;
    });
  for (const input of [project, task]) input.addEventListener("change", choose);

  /** @type {(text: string) => Command} */
  const command = (text) => ({ type: "post", ...place(), text });
  const box = composer({
    draft: "board",
    label: "Write a note",
    verb: "Post",
    attempt: posting.attempt,
    command,
  });
  fill(element, [
    heading("Board"),
    h("div", { class: "row" }, project, task, projects),
    reading.problem,
    box,
    posting.problem,
    list,
    empty,
  ]);
  return {
    element,
    enter: () =>
      follow("board", { type: "sessions", ended: true }, ({ sessions = [] }) => {
        const names = [...new Set(sessions.map((session) => session.project))];
        fill(
          projects,
          names.map((value) => h("option", { value })),
        );
        project.value ||= names[0] ?? "";
        choose();
      }),
    leave: () => unfollow("board"),
  };
}

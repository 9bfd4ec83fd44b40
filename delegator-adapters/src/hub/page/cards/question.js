// A question as a form, and afterwards its answer. The hub checks the answer; this only collects it.

import { hasCode } from "../api.js";
import { execute } from "../commands.js";
import { button, form, h } from "../dom.js";
import { saveDraft, showDraft } from "../drafts.js";
import { markInvalid } from "../input/fields.js";
import { formField } from "./field.js";

/** The hub's reasons, as the page says them at the field. @type {Record<string, string>} */
const REASONS = { "it has no answer": "This needs an answer.", "the answer is blank": "This is blank." };

/** @param {string} record @param {Question} question @param {Attempt} attempt */
export function questionForm(record, question, attempt) {
  const fields = question.fields.map(formField);
  async function answer() {
    try {
      const answer = fields.map((field) => field.answer());
      return await execute({ type: "answer", record, revision: question.revision, answer });
    } catch (error) {
      if (!hasCode(error, "invalid_answer") || !error.refusal || !("field" in error.refusal)) throw error;
      const { field, reason } = error.refusal;
      const words = REASONS[reason] ?? `${reason.charAt(0).toUpperCase()}${reason.slice(1)}.`;
      markInvalid(fields[field - 1]?.element ?? element, words);
      return undefined;
    }
  }
  const decline = () => execute({ type: "decline", record });
  const element = form(
    () => attempt(answer),
    question.title && h("p", { class: "prose" }, question.title),
    fields.map((field) => field.element),
    h(
      "div",
      { class: "row" },
      h("button", { class: "primary" }, "Send answer"),
      button("Decline", () => attempt(decline), "quiet"),
    ),
  );
  showDraft(element, `record.${record}`, (/** @type {(FieldDraft | null)[] | null} */ drafts) => {
    for (const [index, field] of fields.entries()) field.show(drafts?.[index]);
  });
  element.addEventListener("input", () =>
    saveDraft(
      `record.${record}`,
      fields.map((field) => field.draft()),
    ),
  );
  return element;
}

/** @param {string} label @param {FieldAnswer | undefined} given */
function answered(label, given) {
  return [
    given &&
      h(
        "p",
        { class: "prose" },
        h("span", { class: "soft" }, `${label}: `),
        given.values.join(", ") || "none",
      ),
    given?.note && h("p", { class: "prose" }, h("span", { class: "soft" }, "Note: "), given.note),
  ];
}

/** @param {Question} question @param {RecordView["in_terminal"]} inTerminal */
export function questionSummary(question, inTerminal) {
  const { answer: there } = /** @type {TerminalReply} */ (inTerminal ?? {});
  const fields = question.fields.map((field, index) => {
    const given = question.answer?.[index];
    return h(
      "div",
      {},
      h("h3", { class: "prose" }, field.prompt),
      answered("Answered in its terminal", there?.[index]),
      answered(inTerminal ? "From here, and not used" : "Answer", given),
    );
  });
  return [
    question.title && h("p", { class: "prose" }, question.title),
    ...fields,
    inTerminal === "decline" && h("p", {}, "Dismissed in its terminal, with no answer."),
    question.declined && h("p", {}, inTerminal ? "Declined from here, which was not used." : "Declined."),
  ];
}

// A question as a form, and afterwards its answer. The hub checks the answer; this only collects it.

import { execute } from "../api.js";
import { button, form, h, textInput } from "../dom.js";
import { loadDraft, saveDraft } from "../drafts.js";

/** @typedef {{chosen: boolean[], text: string, note: string}} Draft */

const PLACEHOLDERS = {
  one: "Or answer in your own words",
  many: "Add your own",
  text: "Your answer",
  secret: "Secret: kept out of the log and of drafts",
  integer: "A whole number",
  number: "A number",
};

/** @param {Field} field */
function ownWords(field) {
  const label = PLACEHOLDERS[field.kind] ?? PLACEHOLDERS.text;
  if (field.kind === "text") return h("textarea", { rows: "2", "aria-label": label, placeholder: label });
  const input = textInput(label);
  if (field.kind === "secret") input.type = "password";
  return input;
}

/** @param {Field} field @param {number} index @param {Draft | null | undefined} draft */
function fieldInput(field, index, draft) {
  const isMany = field.kind === "many";
  const boxes = field.options.map(() =>
    h("input", { type: isMany ? "checkbox" : "radio", name: `field-${index}` }),
  );
  const options = field.options.map(({ label, description }, at) =>
    h(
      "label",
      { class: "option" },
      boxes[at],
      h("span", { class: "prose" }, label, description && h("span", { class: "soft" }, description)),
    ),
  );
  const [text, note] = [ownWords(field), textInput("A note for the agent (optional)")];
  text.hidden = (isMany || field.kind === "one") && !field.free_text;
  note.hidden = !field.notes;
  [text.value, note.value] = [draft?.text ?? "", draft?.note ?? ""];
  const choose = (/** @type {boolean[]} */ chosen) => {
    for (const [at, box] of boxes.entries()) box.checked = chosen[at] ?? false;
  };
  choose(draft?.chosen ?? []);
  if (!isMany) {
    text.addEventListener("input", () => choose([]));
    for (const box of boxes) box.addEventListener("input", () => Object.assign(text, { value: "" }));
  }

  const remarks = [field.header, isMany && "choose any", field.optional && "optional"]
    .filter(Boolean)
    .join(" · ");
  const legend = h(
    "legend",
    { class: "prose" },
    field.prompt,
    remarks && h("span", { class: "soft" }, `  ${remarks}`),
  );
  const clear =
    field.optional &&
    field.kind === "one" &&
    h(
      "div",
      {},
      button("Choose none", () => choose([]), "quiet"),
    );
  return {
    element: h(
      "fieldset",
      {},
      legend,
      h(
        "div",
        { class: "stack" },
        options.length > 0 && h("div", { class: "options" }, options),
        clear,
        text,
        note,
      ),
    ),
    /** @returns {Draft | null} */
    draft: () =>
      field.kind === "secret"
        ? null
        : { chosen: boxes.map((box) => box.checked), text: text.value, note: note.value },
    /** @returns {FieldAnswer} */
    answer: () => ({
      values: [
        ...field.options.filter((_, at) => boxes[at]?.checked).map(({ label }) => label),
        ...(text.value ? [text.value] : []),
      ],
      note: note.value || null,
    }),
  };
}

/** @param {string} record @param {Question} question @param {Attempt} attempt */
export function questionForm(record, question, attempt) {
  /** @type {(Draft | null)[] | null} */
  const drafts = loadDraft(`record.${record}`);
  const inputs = question.fields.map((field, index) => fieldInput(field, index, drafts?.[index]));
  const answer = () =>
    execute({
      type: "answer",
      record,
      revision: question.revision,
      answer: inputs.map((input) => input.answer()),
    });
  const decline = () => execute({ type: "decline", record });
  const element = form(
    () => attempt(answer),
    question.title && h("p", { class: "prose" }, question.title),
    inputs.map((input) => input.element),
    h(
      "div",
      { class: "row" },
      h("button", { class: "primary" }, "Send answer"),
      button("Decline", () => attempt(decline), "quiet"),
    ),
  );
  element.addEventListener("input", () =>
    saveDraft(
      `record.${record}`,
      inputs.map((input) => input.draft()),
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

/** @param {string} record @param {Question} question @param {RecordView["in_terminal"]} inTerminal */
export function questionSummary(record, question, inTerminal) {
  /** @type {(Draft | null)[] | null} */
  const drafts = loadDraft(`record.${record}`);
  const { answer: there } = /** @type {TerminalReply} */ (inTerminal ?? {});
  const fields = question.fields.map((field, index) => {
    const given = question.answer?.[index];
    const typed = drafts?.[index]?.text;
    return h(
      "div",
      {},
      h("h3", { class: "prose" }, field.prompt),
      answered("Answered in its terminal", there?.[index]),
      answered(inTerminal ? "From here, and not used" : "Answer", given),
      typed &&
        !given?.values.includes(typed) &&
        h("p", { class: "prose soft" }, `Your draft, which was not sent: ${typed}`),
    );
  });
  return [
    question.title && h("p", { class: "prose" }, question.title),
    ...fields,
    inTerminal === "decline" && h("p", {}, "Dismissed in its terminal, with no answer."),
    question.declined && h("p", {}, inTerminal ? "Declined from here, which was not used." : "Declined."),
  ];
}

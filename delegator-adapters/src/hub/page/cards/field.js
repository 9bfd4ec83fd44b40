// One field of a question's form. What it shows is its draft, and is what would be sent.

import { button, h } from "../dom.js";
import { setText } from "../drafts.js";
import { secretBox, textBox } from "../input/fields.js";

/**
 * @typedef {object} FormField
 * @property {HTMLElement} element
 * @property {(draft: FieldDraft | null | undefined) => void} show
 * @property {() => FieldDraft | null} draft
 * @property {() => FieldAnswer} answer
 */

/** @type {Record<string, string>} */
const PLACEHOLDERS = {
  one: "Your own words",
  many: "Add your own",
  integer: "A whole number",
  number: "A number",
};

/** @param {Field} field @param {...Child} parts */
function fieldset(field, ...parts) {
  const remarks = [field.header, field.kind === "many" && "choose any", field.optional && "optional"];
  const remark = remarks.filter(Boolean).join(" · ");
  const legend = h(
    "legend",
    { class: "prose" },
    field.prompt,
    remark && h("span", { class: "soft" }, `  ${remark}`),
  );
  return h("fieldset", {}, legend, h("div", { class: "stack tight" }, parts));
}

/** @param {Field} field @param {number} index @returns {FormField} */
export function formField(field, index) {
  const isChoice = field.kind === "one" || field.kind === "many";
  const box = () =>
    h("input", { type: field.kind === "many" ? "checkbox" : "radio", name: `field-${index}` });
  const boxes = field.options.map(box);
  const options = field.options.map(({ label, description }, at) =>
    h(
      "label",
      { class: "option" },
      boxes[at],
      h("span", { class: "prose" }, label, description && h("span", { class: "soft" }, description)),
    ),
  );
  const text = textBox(PLACEHOLDERS[field.kind] ?? "Your answer", field.kind !== "text");
  const secret = field.kind === "secret" ? secretBox() : undefined;
  const note = textBox("A note (optional)", true);
  note.className = "remark";

  // Own words are one more option. Picking another then leaves them where they are, unsent.
  const own = options.length && field.kind !== "many" ? box() : undefined;
  if (own) own.ariaLabel = "Answer in your own words";
  const typed = secret?.element ?? text;
  typed.addEventListener("input", () => own && Object.assign(own, { checked: true }));
  const words = own ? h("div", { class: "own-words" }, own, typed) : typed;

  const chooseNone = () => {
    for (const each of [...boxes, own]) if (each) each.checked = false;
    element.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const element = fieldset(
    field,
    options.length > 0 && h("div", { class: "options" }, options),
    (!isChoice || field.free_text) && words,
    field.optional && own && h("div", {}, button("Choose none", chooseNone, "quiet")),
    field.notes && note,
  );
  return {
    element,
    show(draft) {
      if (secret) return;
      for (const [at, each] of boxes.entries()) each.checked = draft?.chosen[at] ?? false;
      if (own) own.checked = draft?.own ?? Boolean(draft?.text);
      setText(text, draft?.text ?? "");
      setText(note, draft?.note ?? "");
    },
    draft: () =>
      secret
        ? null
        : {
            chosen: boxes.map((each) => each.checked),
            own: own?.checked,
            text: text.value,
            note: note.value,
          },
    answer() {
      const ownText = own?.checked === false ? "" : (secret?.text() ?? text.value);
      const labels = field.options.filter((_, at) => boxes[at]?.checked).map(({ label }) => label);
      return { values: ownText ? [...labels, ownText] : labels, note: note.value || null };
    },
  };
}

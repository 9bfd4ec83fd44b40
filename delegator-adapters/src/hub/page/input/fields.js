// Fields, and what is wrong with them.

import { fill, h, plain } from "../dom.js";

let nextId = 0;

/**
 * A box that grows with its text. A one-line input would join the lines of whatever is pasted into it.
 * @param {string} label @param {boolean} [enterSends] Shift-Enter then gives a new line.
 */
export function textBox(label, enterSends = false) {
  const box = h("textarea", { rows: "1", "aria-label": plain(label), placeholder: plain(label) });
  if (!enterSends) return box;
  box.enterKeyHint = "send";
  box.addEventListener("keydown", (event) => {
    const isPlainEnter = event.key === "Enter" && !event.shiftKey && !event.ctrlKey && !event.metaKey;
    if (!isPlainEnter || event.isComposing) return;
    event.preventDefault();
    box.form?.requestSubmit();
  });
  return box;
}

/** One line for a name or a link, which a phone must not capitalise or complete. */
export function nameBox() {
  return h("input", { type: "text", autocomplete: "off", autocapitalize: "off" });
}

/** A password field, which becomes a masked box if several lines are pasted into it, as a key file has. */
export function secretBox() {
  const line = h("input", {
    type: "password",
    "aria-label": "Secret",
    placeholder: "Secret",
    autocomplete: "off",
  });
  const box = h("textarea", { class: "masked", "aria-label": "Secret", spellcheck: "false", hidden: "" });
  line.addEventListener("paste", (event) => {
    const pasted = event.clipboardData?.getData("text") ?? "";
    if (!/[\r\n]/.test(pasted.trim())) return;
    event.preventDefault();
    box.value = line.value;
    box.setRangeText(pasted, line.selectionStart ?? 0, line.selectionEnd ?? 0, "end");
    line.hidden = true;
    box.hidden = false;
    box.focus();
  });
  const remark = h("p", { class: "soft" }, "It is kept out of the log, and out of drafts.");
  return {
    element: h("div", { class: "stack tight" }, line, box, remark),
    text: () => (line.hidden ? box : line).value,
  };
}

/** @param {string} label @param {HTMLElement} field */
export function labelled(label, field) {
  return h("label", { class: "labelled" }, h("span", { class: "soft" }, label), field);
}

/** @param {HTMLSelectElement} select @param {[string, string][]} options Each value with its words. */
export function setOptions(select, options) {
  const [chosen, shown] = [select.value, Array.from(select.options, ({ value }) => value)];
  // Replacing them would close the list while the owner has it open.
  if (JSON.stringify(shown) === JSON.stringify(options.map(([value]) => value))) return select;
  fill(
    select,
    options.map(([value, words]) => h("option", { value }, plain(words))),
  );
  if (options.some(([value]) => value === chosen)) select.value = chosen;
  return select;
}

/**
 * Says what is wrong beside a field or a group of them, until the owner changes it.
 * @param {HTMLElement} field @param {string} words
 */
export function markInvalid(field, words) {
  field.dispatchEvent(new Event("unmark"));
  const message = h("p", { class: "invalid", role: "alert", id: `invalid-${nextId++}` }, words);
  const inputs = field.matches("fieldset")
    ? [...field.querySelectorAll("input, textarea:not(.remark)")]
    : [field];
  for (const input of inputs) {
    input.ariaInvalid = "true";
    input.setAttribute("aria-describedby", message.id);
  }
  if (field.matches("fieldset")) field.append(message);
  else field.after(message);
  const unmark = () => {
    message.remove();
    for (const input of inputs) {
      input.ariaInvalid = null;
      input.removeAttribute("aria-describedby");
    }
  };
  for (const event of ["input", "unmark"]) field.addEventListener(event, unmark, { once: true });
  /** @type {HTMLElement | undefined} */ (inputs.find((input) => input.checkVisibility()))?.focus();
}

// A box for a message or a note. Its id is kept with its draft, so that even a retry after a
// refresh is sent once.

import { execute, mintId } from "../api.js";
import { form, h } from "../dom.js";
import { dropDrafts, loadDraft, saveDraft } from "../drafts.js";

/**
 * @param {{draft: string, label: string, verb: string, attempt: Attempt, command: (text: string) => Command}} parts
 * @param {...Child} beside
 */
export function composer({ draft, label, verb, attempt, command }, ...beside) {
  /** @type {{text: string, id: string}} */
  let { text, id } = loadDraft(draft) ?? { text: "", id: mintId() };
  const input = h("textarea", { rows: "2", "aria-label": label, placeholder: label });
  input.value = text;
  const send = async () => {
    const sending = id;
    const view = await execute(command(text), id);
    if (sending === id) {
      [text, id, input.value] = ["", mintId(), ""];
      dropDrafts((name) => name === draft);
    }
    return view;
  };
  const element = form(
    () => attempt(send),
    input,
    h("div", { class: "row" }, h("button", { class: "primary" }, verb), ...beside),
  );
  element.addEventListener("input", () => {
    [text, id] = [input.value, mintId()];
    saveDraft(draft, { text, id });
  });
  return element;
}

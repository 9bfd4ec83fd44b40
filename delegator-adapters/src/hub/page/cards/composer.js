// A box for a message, a note or a prompt. Its id is kept with its draft, so that even a retry after a
// refresh is sent once.

import { HubError, hasCode, loginMark, mintId } from "../api.js";
import { execute, wasSaved } from "../commands.js";
import { form, h } from "../dom.js";
import { loadDraft, saveDraft, setText, showDraft } from "../drafts.js";
import { markInvalid, textBox } from "../input/fields.js";

/** If it was sent and got no reply, `tried` marks the login that sent it. @typedef {{text: string, id: string, tried?: string}} Draft */

/**
 * @typedef {object} Parts
 * @property {string} draft Its draft's name.
 * @property {string} label
 * @property {string} verb
 * @property {Attempt} attempt
 * @property {(text: string, id: string) => Promise<View | undefined>} send With no view, nothing was sent.
 * @property {(id: string) => Promise<unknown>} [hasArrived] Finds out about a send from before a refresh.
 */

/** How a message arrives in a terminal that hooks reach. */
const AS_A_PEER =
  "Its terminal takes a message once it is idle, and as a peer's: it cannot approve anything for you.";

/** The ids that this page has sent, and will hear about by itself. @type {Set<string>} */
const triedHere = new Set();

/** @param {Parts} parts @param {...Child} beside */
export function composer({ draft, label, verb, attempt, send, hasArrived = wasSaved }, ...beside) {
  const input = textBox(label);
  const remark = h("p", { class: "soft", role: "status" });
  /** @returns {Draft} */
  const current = () => loadDraft(draft) ?? { text: "", id: mintId() };
  /** Whatever has been typed since stays. @param {string} id @param {Draft | null} next */
  const replace = (id, next) => current().id === id && saveDraft(draft, next);

  async function submit() {
    const { text, id } = current();
    replace(id, { text, id, tried: loginMark() });
    try {
      const view = await send(text, id);
      replace(id, view ? null : { text, id });
      return view;
    } catch (error) {
      if (error instanceof HubError && error.outcome)
        error.outcome.then(
          (view) => replace(id, view ? null : { text, id }),
          () => {},
        );
      // A start that was refused may have used its id up.
      else if (error instanceof HubError && !error.isTransient) replace(id, { text, id: mintId() });
      if (!hasCode(error, "blank")) throw error;
      markInvalid(input, "Write something first.");
      return undefined;
    }
  }

  const buttons = h("div", { class: "row" }, h("button", { class: "primary" }, verb), ...beside);
  const element = form(() => attempt(submit), input, remark, buttons);
  showDraft(input, draft, (/** @type {Draft | null} */ shown) => setText(input, shown?.text ?? ""));
  element.addEventListener("input", () => {
    remark.replaceChildren();
    saveDraft(draft, input.value ? { text: input.value, id: mintId() } : null);
  });
  const { text, id, tried } = current();
  const tell = (/** @type {unknown} */ isSaved) => {
    remark.textContent = `What you sent before the page was reloaded was ${isSaved ? "saved" : "not saved"}.`;
    replace(id, isSaved ? null : { text, id });
  };
  // The hub keeps each login's ids apart, so to a new login it would say that nothing was saved.
  if (tried && tried !== loginMark())
    remark.textContent = "An earlier login may have sent this already. Look before you send it again.";
  else if (tried && !triedHere.has(id)) hasArrived(id).then(tell, () => {});
  element.addEventListener("submit", () => triedHere.add(current().id));
  return element;
}

/** @param {{id: string}} session */
export function draftFor({ id }) {
  return `session.${id}`;
}

/**
 * What sends a composer's text to a session.
 * @param {string} project @param {{id: string, name: string}} to @param {() => boolean} wakes @param {string} [replyTo]
 * @returns {(text: string, id?: string) => Promise<View>}
 */
export function messageTo(project, to, wakes, replyTo) {
  return (text, id) =>
    execute(
      { type: "send", project, to: to.name, session: to.id, text, wake: wakes(), reply_to: replyTo },
      id,
    );
}

/** It is ticked at first, because an idle agent never looks at its mail. @param {string} draft @param {boolean} isOffered */
export function wakeChoice(draft, isOffered) {
  const box = h("input", { type: "checkbox" });
  showDraft(box, `${draft}.wake`, (wakes) => Object.assign(box, { checked: wakes !== false }));
  box.addEventListener("input", () => saveDraft(`${draft}.wake`, box.checked ? null : false));
  return {
    element: isOffered && h("label", { class: "check" }, box, "Wake it"),
    wakes: () => isOffered && box.checked,
  };
}

/** A box that only keeps a draft for an agent that has ended has no button. @param {HTMLElement} holder @param {boolean} isOffered */
export function offerSending(holder, isOffered) {
  const send = holder.querySelector("form button:not([type])");
  if (send?.hasAttribute("hidden") === isOffered) send.toggleAttribute("hidden");
}

/** @param {{terminal?: string | null}} session */
export function peerNote(session) {
  return session.terminal === "hooks" && h("p", { class: "soft" }, AS_A_PEER);
}

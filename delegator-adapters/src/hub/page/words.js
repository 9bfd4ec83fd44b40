// How times, names and items are put into words.

import { h } from "./dom.js";
import { ownLogin } from "./machine.js";

const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const DAY_AND_TIME = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
});
const AGES_EVERY_MS = 20_000;

/** @param {string} at */
export function moment(at) {
  return MOMENT.format(new Date(at));
}

/** With no seconds, and no year if it is this one. @param {string} at */
export function briefMoment(at) {
  const time = new Date(at);
  return (time.getFullYear() === new Date().getFullYear() ? DAY_AND_TIME : MOMENT).format(time);
}

/** @param {string} at */
function since(at) {
  const minutes = Math.floor((Date.now() - Date.parse(at)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h ago` : `${Math.floor(minutes / 1440)} days ago`;
}

/** How long ago something was. It keeps itself current. @param {string} at */
export function age(at) {
  return h("time", { datetime: at, title: moment(at) }, since(at));
}

setInterval(() => {
  for (const time of document.querySelectorAll("time")) {
    const text = since(time.dateTime);
    if (time.textContent !== text) time.textContent = text;
  }
}, AGES_EVERY_MS);

/** @param {string} word A name from the hub's JSON, such as `did_not_run`. */
export function spaced(word) {
  return word.replaceAll("_", " ");
}

/** A sub-agent, or a conversation that the session's terminal has left. @param {string} thread */
export function threadName(thread) {
  return thread === "another conversation" ? thread : `sub-agent ${thread}`;
}

/** @param {Party} party */
function partyName(party) {
  if (party === "owner") return "you";
  return "session" in party ? party.session.name : `program ${party.program.label}`;
}

/** Any owner's mail is from "owner", who in a team may be someone else. @param {Party} party @param {string | null} [person] */
export function senderName(party, person) {
  if (party !== "owner") return person && "program" in party ? person : partyName(party);
  return (person ?? null) === (ownLogin()?.person ?? null) ? "you" : (person ?? "the owner");
}

/** @param {RecordView} record @param {Schemas["Message"]} message */
export function route({ receipts }, { from, to }) {
  return `${senderName(from, receipts[0]?.by.person)} → ${partyName(to)}`;
}

/** @param {Schemas["NamedActor"]} actor */
export function actorName({ person, label }) {
  return person ?? label;
}

/** @param {Item} item */
export function headline(item) {
  if (item.kind === "bridge") return `A bridge on ${item.identity.profile.device} waits to start`;
  if (item.kind === "stop") return `${item.session.name} ${item.headline}`;
  const who = item.message ? partyName(item.message.from) : item.session?.name;
  if (item.uncertainty) return `A delivery to ${item.session?.name} is uncertain`;
  return `${who} ${{ question: "has a question", permission: "asks for permission", message: "wrote to you" }[item.kind]}`;
}

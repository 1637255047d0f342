// Sends what was entered and shows what comes back. Every judgement is the server's.
import { all, call, element, one } from "./common.js";

const form = one("#patient");
const fields = new Map(all(".field").map((field) => [field.dataset.name, field]));
const opened = new Set();
let view = {}; // the reply to the findings as they stand, and never to earlier ones
let latest = 0;
let settled;
let hinted = []; // findings that the record hints at, which need an answer of their own
let alarms = {}; // what the record holds that bars ruling out
let unlisted = {}; // findings from the record that have no field

function valueOf(field) {
  const text = (one("input[type=radio]:checked", field) ?? one("input", field)).value.trim();
  return text && `${text} ${one("select", field)?.value ?? ""}`.trim();
}

function update(delay = 0) {
  const turn = ++latest;
  const setting = form.elements.setting.value;
  const patient = { ...unlisted };
  for (const [name, field] of fields) {
    if (valueOf(field)) patient[name] = valueOf(field);
    field.hidden = !(name in patient) && !field.dataset.settings.includes(setting);
  }
  view = {};
  one("#copy").disabled = one("#print").disabled = true;
  one("#copied").textContent = "";
  document.body.classList.add("stale");
  settled = (async () => {
    await new Promise((done) => setTimeout(done, delay));
    if (turn !== latest) return;
    const signal = AbortSignal.timeout(5000);
    const reply = await call("POST", "/bedside/answer", { setting, patient, alarms }, { signal }).catch(
      (error) => ({ failure: error.message }),
    );
    if (turn === latest) show(reply);
  })();
}

function show(reply) {
  view = reply;
  const problems = reply.problems ?? {};
  const first = reply.next?.[0] ?? Object.keys(problems)[0];
  const label = fields.get(first)?.dataset.label;
  let headline = reply.headline;
  if (reply.html) {
    one("#answer").innerHTML = reply.html;
    for (const part of all("#answer [data-key]")) part.open = opened.has(part.dataset.key);
  } else {
    headline = `No result. ${reply.failure ?? `${label}: ${problems[first]}`}`;
    const retry = element("button", "Try again", { type: "button", onclick: () => update() });
    const caution = element("p", headline, { className: "caution" });
    one("#answer").replaceChildren(caution, ...(reply.failure ? [retry] : []));
  }
  one("#headline").textContent = headline;
  one("#caution").textContent = (reply.cautions ?? []).map((text) => `⚠︎ ${text}`).join(" ");
  one("#summary").className = reply.urgency ?? "";
  Object.assign(one("#upcoming"), { hidden: !label, textContent: `Next: ${label}` });
  one("#upcoming").dataset.go = first;
  for (const [name, field] of fields) mark(field, name, problems[name]);
  one("#copy").disabled = one("#print").disabled = !reply.html;
  document.body.classList.remove("stale");
}

function mark(field, name, problem) {
  const implied = view.implied?.[name];
  const isNext = view.next?.[0] === name;
  const isIdle = Boolean(implied || view.idle?.includes(name));
  field.classList.toggle("next", isNext);
  field.classList.toggle("idle", isIdle);
  one(".status", field).textContent = implied
    ? `“${implied}”, from other findings.`
    : isNext ? "Next." : isIdle ? "Changes no class now." : "";
  for (const choice of all("[type=radio]", field)) {
    choice.classList.toggle("implied", choice.value === implied);
  }
  one(".problem", field).textContent = problem ?? "";
  one(".measurement input", field)?.setAttribute("aria-invalid", Boolean(problem));
}

async function denyRest(group) {
  await settled;
  if (!view.spared) return one("#upcoming:not([hidden])")?.click(); // a value must be mended first
  for (const field of all(".deniable:not([hidden])", group)) {
    if (!valueOf(field) && ![...view.spared, ...hinted].includes(field.dataset.name)) {
      one("[value=no]", field).checked = true;
    }
  }
  update();
}

function goTo(field) {
  field.hidden = false;
  field.scrollIntoView({ block: "center" });
  (one("input:checked", field) ?? one("input", field)).focus();
}

function newPatient() {
  const setting = form.elements.setting.value;
  form.reset();
  form.elements.setting.value = setting;
  opened.clear();
  unlisted = {};
  hinted = [];
  alarms = {};
  for (const said of all("#record, .source")) said.textContent = "";
  show({ failure: "" });
  one("#answer").replaceChildren();
  one("#headline").textContent = "";
  update();
}

/** A card's link carries a token after the #, which reaches no log. */
async function followLink() {
  const token = location.hash.match(/^#record=(.+)/)?.[1];
  if (!token) return;
  history.replaceState(null, "", "/");
  newPatient();
  const record = await call("POST", "/bedside/record", { token }).catch((error) => error);
  one("#record").textContent = record.message;
  if (!record.values) return;
  form.elements.setting.value = record.setting;
  alarms = record.alarms;
  hinted = record.hinted.filter((name) => fields.has(name));
  for (const name of hinted) one(".source", fields.get(name)).textContent = "The record hints at this.";
  for (const [name, { value, unit, age }] of Object.entries(record.values)) {
    const field = fields.get(name);
    if (!field) {
      unlisted[name] = `${value} ${unit}`;
      one("#record").append(` Also used: ${name} ${unlisted[name]}.`);
      continue;
    }
    const choice = all("[type=radio]", field).find((each) => each.value === value);
    if (choice) choice.checked = true;
    else one("input", field).value = value;
    if (one("select", field)) one("select", field).value = unit;
    one(".source", field).textContent = `From the record${age && `, ${age}`}.`;
  }
  update();
}

form.addEventListener("input", ({ target }) => {
  const source = target.closest(".field")?.querySelector(".source");
  if (source?.textContent.startsWith("From")) source.textContent = "Changed from the record.";
  update(target.type === "text" ? 120 : 0);
});
form.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("click", ({ target }) => {
  if (target.matches(".deny")) denyRest(target.closest(".group"));
  if (fields.has(target.dataset.go)) goTo(fields.get(target.dataset.go));
});
one("#answer").addEventListener(
  "toggle",
  ({ target }) => opened[target.open ? "add" : "delete"](target.dataset.key),
  true,
);
one("#new").onclick = newPatient;
one("#print").onclick = () => print();
one("#copy").onclick = async () => {
  one("#copied").textContent = await navigator.clipboard.writeText(view.note).then(
    () => "Copied.",
    () => "The browser refused to copy.",
  );
};
// The back button must not bring a patient back.
addEventListener("pageshow", ({ persisted }) => persisted && newPatient());
addEventListener("hashchange", followLink);
newPatient();
followLink();

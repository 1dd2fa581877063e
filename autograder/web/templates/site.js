"use strict";
// Every form works without this. With it, one that fails stays as it was typed, and says why.
const site = (() => {
  const NO_CONNECTION = "The site could not be reached. What you entered is still here: try again.";
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const parse = (text) => new DOMParser().parseFromString(text, "text/html");
  let timer, shownAt, busy = false;

  // A browser may refuse storage, and then only the drafts are missing.
  const store = {
    get(key) { try { return JSON.parse(localStorage.getItem(`autograder ${key}`)); } catch { return null; } },
    set(key, value) {
      try {
        if (value == null) localStorage.removeItem(`autograder ${key}`);
        else localStorage.setItem(`autograder ${key}`, JSON.stringify(value));
      } catch {}
    },
  };

  const fields = (form) => all("textarea[name], input[name]:not([type=hidden], [type=file])", form);
  const nameOf = (field) => field.name + (field.dataset.id ?? "");
  const valueOf = (field) => (field.type === "checkbox" ? field.checked : field.value);
  const typedIn = (form) => Object.fromEntries(fields(form).map((it) => [nameOf(it), valueOf(it)]));
  // Without the site's prefix, which each run of `autograder mark` changes.
  const placeOf = (form) => new URL(form.action).pathname.slice(document.querySelector(".brand").pathname.length);
  function draftKey(form) {
    const { course, visitor } = document.querySelector(".site").dataset;
    return `draft ${course} ${visitor} ${placeOf(form)} ${form.dataset.draft}`;
  }

  function tell(form, text, style = "problem") {
    form.querySelector("[data-told]")?.remove();
    const line = Object.assign(document.createElement("p"), { className: style, textContent: text });
    line.dataset.told = "";
    line.setAttribute("role", style === "problem" ? "alert" : "status");
    form.prepend(line);
    return line;
  }

  function restore(form) {
    const draft = store.get(draftKey(form));
    if (form.dataset.conflict) return store.set(draftKey(form), typedIn(form));
    if (!draft || fields(form).every((it) => (draft[nameOf(it)] ?? valueOf(it)) === valueOf(it))) return;
    for (const field of fields(form).filter((it) => nameOf(it) in draft)) {
      const before = valueOf(field);
      field[field.type === "checkbox" ? "checked" : "value"] = draft[nameOf(field)];
      if (before !== valueOf(field)) field.closest("details")?.setAttribute("open", "");
    }
    const line = tell(form, "You entered this earlier, and it is not saved. ", "note");
    const discard = Object.assign(document.createElement("button"), { type: "button", className: "plain", textContent: "Discard it" });
    discard.onclick = () => {
      form.reset();
      form.dispatchEvent(new Event("input", { bubbles: true }));
      store.set(draftKey(form), null);
      line.remove();
    };
    line.append(discard);
  }

  // What scrolls must take the focus, or a keyboard could not scroll it.
  function reachScrollers() {
    for (const box of all("pre, .prose, math[display=block], .formula, .scroll")) {
      if (box.scrollWidth > box.clientWidth + 1 || (box.matches("pre") && box.scrollHeight > box.clientHeight + 1)) box.tabIndex = 0;
    }
  }

  function start() {
    shownAt = Date.now();
    all("form[data-draft]").forEach(restore);
    for (const details of all("details[data-remember]")) {
      details.open = !store.get(`closed ${details.id}`);
      details.ontoggle = () => store.set(`closed ${details.id}`, details.open ? null : true);
    }
    reachScrollers();
    document.querySelector("[data-focus]")?.focus();
    document.dispatchEvent(new Event("page"));
    lookAgainLater();
  }

  function show(page, address, then) {
    const isSamePage = !address || new URL(address).pathname === location.pathname;
    if (address) history[isSamePage ? "replaceState" : "pushState"](null, "", address);
    document.title = page.title;
    for (const part of [".site", "main"]) document.querySelector(part).replaceWith(page.querySelector(part));
    const target = document.getElementById(then) ?? document.querySelector("main");
    target.tabIndex = -1;
    target.focus({ preventScroll: !then });
    if (!isSamePage) scrollTo(0, 0);
    shownPath = location.pathname;
    document.getElementById("spoken").textContent = `${document.querySelector(".news")?.innerText ?? ""} ${page.title}`;
    start();
  }

  async function send(form, button) {
    const data = new FormData(form, button);
    const size = data.getAll("files").reduce((sum, file) => sum + file.size, 0);
    if (size > Number(form.dataset.most)) return tell(form, form.dataset.tooLarge);
    const label = button?.dataset.busy && button.textContent;
    if (label) button.textContent = button.dataset.busy;
    busy = form.ariaBusy = true;
    try {
      const hasFiles = form.enctype === "multipart/form-data";
      // A save must not wait for ever. An upload from a phone may take its time.
      const signal = hasFiles ? undefined : AbortSignal.timeout(30000);
      const response = await fetch(form.action, { method: "POST", body: hasFiles ? data : new URLSearchParams(data), signal });
      const page = parse(await response.text());
      const refusal = page.getElementById("refusal");
      if (response.redirected && form.dataset.draft) store.set(draftKey(form), null);
      if (response.redirected && page.querySelector(".site")) show(page, response.url, form.dataset.then);
      else if (page.querySelector("[data-conflict]")) {
        store.set(draftKey(form), null);
        show(page);
      } else tell(form, `Not saved. ${refusal?.textContent ?? `The site answered ${response.status}. Try again.`}`).scrollIntoView({ block: "nearest" });
    } catch {
      const text = size ? "The site could not be reached, or the file has changed. Choose it again, and hand in." : NO_CONNECTION;
      tell(form, `Not saved. ${text}`).scrollIntoView({ block: "nearest" });
    } finally {
      busy = false;
      form.ariaBusy = null;
      if (label) button.textContent = label;
    }
  }

  // A part with `data-again` is fetched again after so many seconds, and more rarely as time passes.
  // Those with `data-also` follow it.
  function lookAgainLater() {
    clearTimeout(timer);
    const part = document.querySelector("[data-again]");
    if (!part) return;
    timer = setTimeout(async () => {
      try {
        const page = document.hidden ? null : parse(await (await fetch(location.href)).text());
        const fresh = page?.getElementById(part.id);
        if (!part.isConnected) return;
        for (const it of all("[data-also]")) if (fresh) update(it, page.getElementById(it.id) ?? it);
        if (fresh) update(part, fresh);
        else if ("whole" in part.dataset && page?.querySelector(".site")) return show(page);
      } catch {}
      lookAgainLater();
    }, Math.max(1000 * part.dataset.again, Math.min(10000, (Date.now() - shownAt) / 10)));
  }

  // A screen reader announces a change only in an element that stays.
  function update(part, fresh) {
    const [spoken, news] = [part, fresh].map((it) => it.querySelector("[role=status]"));
    if (fresh.dataset.again) part.dataset.again = fresh.dataset.again;
    else delete part.dataset.again;
    if (part.innerHTML === fresh.innerHTML) return;
    if (!spoken || !news) return part.replaceChildren(...fresh.childNodes);
    while (spoken.nextSibling) spoken.nextSibling.remove();
    while (news.nextSibling) part.append(news.nextSibling);
    spoken.replaceChildren(...news.childNodes);
  }

  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (form.id === "sign-out") {
      try { Object.keys(localStorage).filter((it) => it.startsWith("autograder draft")).forEach((it) => localStorage.removeItem(it)); } catch {}
    }
    if (!("send" in form.dataset)) return;
    event.preventDefault();
    if (!busy) send(form, event.submitter);
  });
  document.addEventListener("input", ({ target }) => {
    const form = target.closest("form[data-draft]");
    if (form) queueMicrotask(() => store.set(draftKey(form), typedIn(form)));
  });

  // Files may be dropped anywhere on the page, since a miss would make the browser open them.
  for (const name of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(name, (event) => {
      const zone = document.querySelector(".drop");
      if (!zone || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("over", name === "dragover");
      if (name !== "drop") return;
      if ([...event.dataTransfer.items].some((it) => it.webkitGetAsEntry()?.isDirectory)) {
        return tell(zone.closest("form"), "That is a folder. Drop the files that are in it, or a zip of it.");
      }
      zone.querySelector("input").files = event.dataTransfer.files;
      zone.closest("form").querySelector("button").focus();
    });
  }

  function takeLink() {
    const form = document.getElementById("sign-in");
    if (!form || !/^#[\w-]{20,}/.test(location.hash)) return;
    form.link.value = location.hash;
    history.replaceState(null, "", location.pathname);
    document.getElementById("no-link").hidden = true;
    document.getElementById("has-link").hidden = false;
    form.querySelector("button").focus();
  }

  let shownPath = location.pathname;
  addEventListener("popstate", () => location.pathname !== shownPath && location.reload());
  addEventListener("resize", reachScrollers);
  addEventListener("toggle", reachScrollers, true);
  addEventListener("hashchange", takeLink);
  addEventListener("DOMContentLoaded", () => { takeLink(); start(); });
  return { all, store, isBusy: () => busy };
})();

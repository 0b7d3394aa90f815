// <fluentia-recorder>: records or takes a file, has it scored, and shows the result. See docs/page.md.

import { Attempts } from "./attempts.js";
import { waveformOf } from "./audio-data.js";
import { acceptDrops, Controls } from "./controls.js";
import { fill, html } from "./dom.js";
import { LiveView } from "./live-view.js";
import { microphoneAdvice } from "./microphone.js";
import { resultView } from "./result.js";
import { caution } from "./score.js";
import { startTake } from "./take.js";
import { unscoredView } from "./unscored.js";
import { upload } from "./upload.js";

const STYLE_SHEETS = ["result.css", "timeline.css", "recorder.css"];
const SELECTING = ["speaker", "channel", "from", "to"];
const LONGEST_TAKE_S = 30 * 60 - 1; // just inside the service's default limit

class FluentiaRecorder extends HTMLElement {
  static observedAttributes = ["prompt", "language", "remember"];

  #state = "idle";
  #controls = new Controls({
    onpress: () => (this.#state === "recording" ? this.#stop() : this.#record()),
    onfile: (file) => this.#scoreFile(file),
    oncancel: () => this.#scoring.abort(),
  });
  #attempts = new Attempts((take) => this.#show(take));
  #notice = html("div", { role: "alert" });
  #unscored = html("div", { class: "stack" });
  #output = html("div", { class: "output" });
  #stop;
  #scoring;
  #player;
  #shownUrl;
  #enteredKey;

  constructor() {
    super();
    const parts = [
      this.#controls.element,
      this.#notice,
      this.#unscored,
      this.#output,
      this.#attempts.element,
    ];
    const body = html("div", { class: "fluentia stack", lang: "en", hidden: true }, parts);
    const sheets = STYLE_SHEETS.map((name) =>
      html("link", { rel: "stylesheet", href: new URL(name, import.meta.url) }),
    );
    const loading = sheets.map((sheet) => new Promise((resolve) => (sheet.onload = sheet.onerror = resolve)));
    Promise.all(loading).then(() => (body.hidden = false));
    this.attachShadow({ mode: "open" }).append(...sheets, body);
    acceptDrops(body, (file) => this.#scoreFile(file));
    this.#controls.showPrompt();
  }

  connectedCallback() {
    addEventListener("beforeunload", this.#guardTakes);
  }

  disconnectedCallback() {
    removeEventListener("beforeunload", this.#guardTakes);
    if (this.#state === "recording") this.#stop();
  }

  attributeChangedCallback(name, _, value) {
    if (name === "remember") this.#attempts.remember(value);
    else this.#controls.showPrompt(this.#attribute("prompt"), this.#attribute("language"));
  }

  #guardTakes = (event) => {
    if (["recording", "scoring"].includes(this.#state) || this.#unscored.querySelector(".recorded")) {
      event.preventDefault();
    }
  };

  #attribute(name) {
    return this.getAttribute(name)?.trim() || undefined;
  }

  #task(changes) {
    const selection = Object.fromEntries(SELECTING.map((name) => [name, this.#attribute(name)]));
    const [text, language] = [this.#attribute("prompt"), this.#attribute("language")];
    return { text, language, selection: { ...selection, ...changes } };
  }

  /** A take keeps the prompt that it was recorded with, but a retry uses the newest key. */
  #request({ text, language, selection }) {
    const server = new URL(this.#attribute("server") ?? new URL("..", import.meta.url), document.baseURI);
    const apiKey = this.#enteredKey ?? this.#attribute("api-key");
    return { server: server.href.replace(/\/+$/, ""), apiKey, text, language, selection };
  }

  #enter(state, status, live) {
    this.#state = state;
    this.#controls.show(state, status, live);
    // Playback would be recorded, and a retry must wait its turn.
    this.#output.inert = this.#unscored.inert = this.#attempts.element.inert = state !== "idle";
    if (state === "idle") return;
    this.#player?.pause();
    fill(this.#notice);
  }

  async #record() {
    if (this.#state !== "idle") return;
    this.#enter("starting", "If the browser asks, allow the microphone.");
    const task = this.#task({ channel: 1 }); // the microphone's only one
    const live = new LiveView();
    const longestS = Number(this.#attribute("max-seconds")) || LONGEST_TAKE_S;
    let stopTake;
    this.#stop = async (why) => {
      if (this.#state !== "recording") return;
      this.#beginScoring();
      const { file, stream, lengthS } = await stopTake();
      await this.#score({ ...task, file, isRecorded: true }, stream, lengthS);
      if (why) fill(this.#notice, caution("The recording was stopped", html("p", {}, why)));
    };
    try {
      stopTake = await startTake(this.#request(task), {
        onblock: (block, elapsedS) => {
          live.hear(block, elapsedS);
          if (elapsedS >= longestS) this.#stop("It reached the time limit.");
        },
        onprogress: (progress) => live.showProgress(progress),
        onstreamlost: () => live.showNoProgress(),
        onmicrophonelost: () => this.#stop("The microphone was disconnected."),
      });
    } catch (error) {
      this.#enter("idle");
      const advice = [microphoneAdvice(error), "You can also choose a file that you recorded elsewhere."];
      fill(
        this.#notice,
        caution(
          "The microphone is not available",
          advice.map((text) => html("p", {}, text)),
        ),
      );
      return;
    }
    this.#enter("recording", "Speak now.", live.element);
    if (!this.isConnected) this.#stop();
  }

  #scoreFile(file) {
    if (this.#state !== "idle") return;
    this.#beginScoring();
    this.#score({ ...this.#task(), file, isRecorded: false });
  }

  /** The channel and times stay, since another part of the recording would number its voices anew. */
  #scoreAgain(take, speaker) {
    if (this.#state !== "idle") return;
    this.#controls.focus(); // the pressed button turns inert, and the progress may be out of sight
    this.#beginScoring();
    this.#score({ ...take, selection: { ...take.selection, speaker } });
  }

  #beginScoring() {
    this.#enter("scoring", "Listening to the recording…");
    this.#scoring = new AbortController();
  }

  async #score(take, stream, lengthS) {
    const { signal } = this.#scoring;
    signal.addEventListener("abort", () => stream?.close());
    try {
      take.result = (await stream?.end(lengthS)) ?? (await upload(take.file, this.#request(take), signal));
    } catch (error) {
      this.#enter("idle");
      this.#hold(take, error);
      this.#announce("fluentia-error", { status: error.status, reason: error.message });
      return;
    }
    take.waveform ??= await waveformOf(take.file);
    this.#enter("idle");
    this.#attempts.add(take);
    this.#show(take);
    this.#announce("fluentia-result", take.result);
  }

  #hold(take, error) {
    const audioUrl = URL.createObjectURL(take.file);
    const dismiss = () => {
      view.remove();
      URL.revokeObjectURL(audioUrl);
      this.#controls.focus();
    };
    const onretry = (key) => {
      this.#enteredKey = key ?? this.#enteredKey;
      dismiss();
      this.#beginScoring();
      this.#score(take);
    };
    const view = unscoredView({ ...take, audioUrl }, error, { onretry, ondiscard: dismiss });
    this.#unscored.prepend(view);
    fill(this.#output); // the last attempt's score would pass for this one's
    this.#attempts.showNone();
    view.querySelector("input, button").focus();
  }

  #show(take) {
    URL.revokeObjectURL(this.#shownUrl);
    this.#shownUrl = URL.createObjectURL(take.file);
    const onspeaker = (speaker) => this.#scoreAgain(take, speaker);
    const { element, player } = resultView({ ...take, audioUrl: this.#shownUrl, onspeaker });
    this.#player = player;
    fill(this.#output, element);
    // A screen reader then starts at the warnings and the score.
    const first = element.firstElementChild;
    first.tabIndex = -1;
    first.focus();
  }

  #announce(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail, bubbles: true, composed: true }));
  }
}

if (!customElements.get("fluentia-recorder")) customElements.define("fluentia-recorder", FluentiaRecorder);

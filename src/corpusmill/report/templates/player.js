"use strict";

// Plays excerpts from decoded samples. An <audio> element cannot seek near the end of a short
// FLAC, and stops only when a script gets round to it; here the audio's own clock ends a word.
class Player {
  static #context;
  static #current;
  #decoded;
  #playing = null;
  #pausedAt = null;

  static stop() {
    Player.#current?.#halt();
  }

  constructor(figure) {
    this.figure = figure;
    this.scroller = figure.querySelector(".scroller");
    this.strip = figure.querySelector(".strip");
    this.button = figure.querySelector(".play");
    this.length = Number(this.strip.style.getPropertyValue("--length"));
    this.parts = [...figure.querySelectorAll("[data-start]")];
    for (const part of this.parts) part.addEventListener("click", () => this.playParts(part));
    for (const place of [".transcript", ".tier"]) {
      figure.querySelectorAll(`${place} .word`).forEach((word, n) => this.#attachWord(word, n));
    }
    this.#attachPhones([...figure.querySelectorAll(".phones div")]);
    figure.querySelector("img").addEventListener("click", (event) => {
      this.play((this.length * event.offsetX) / this.strip.offsetWidth, this.length);
    });
    figure.querySelector(".around")?.addEventListener("click", () => this.play(0, this.length));
    this.button.addEventListener("click", () => this.toggle());
    this.reveal(this.#span(this.parts[0] ?? figure)[0]);
  }

  toggle() {
    if (this.#playing) {
      const now = this.#now();
      this.#halt();
      this.#pausedAt = now;
    } else {
      const [start, end] = this.#span(this.figure);
      this.play(this.#pausedAt ?? start, this.#pausedAt >= end ? this.length : end);
    }
  }

  playParts(first, last = first) {
    const [start, end] = [this.#span(first)[0], this.#span(last)[1]];
    // A word that was never spoken has no sound of its own, so it is heard with what lies around.
    const margin = first.matches(".word") && end - start < 0.015 ? 0.3 : 0;
    return this.play(Math.max(0, start - margin), Math.min(this.length, end + margin));
  }

  async play(start, end) {
    Player.stop();
    const context = (Player.#context ??= new AudioContext());
    const playing = (this.#playing = { start, end });
    Player.#current = this;
    this.#pausedAt = null;
    this.#draw();
    const [buffer] = await Promise.all([this.#buffer(context), context.resume()]);
    if (this.#playing !== playing) return;
    playing.source = new AudioBufferSourceNode(context, { buffer });
    playing.source.connect(context.destination);
    playing.source.onended = () => this.#playing === playing && this.#halt();
    playing.began = context.currentTime;
    playing.source.start(0, start, end - start);
    const everyFrame = () => {
      if (this.#playing !== playing) return;
      this.#draw();
      this.reveal(this.#now());
      requestAnimationFrame(everyFrame);
    };
    everyFrame();
  }

  reveal(time) {
    const x = (time / this.length) * this.strip.offsetWidth - this.scroller.scrollLeft;
    const width = this.scroller.clientWidth;
    if (x < 0 || x > 0.8 * width) this.scroller.scrollLeft += x - 0.15 * width;
  }

  #attachWord(word, number) {
    const describe = () => {
      const cells = this.figure.querySelector(".times tbody").rows[number].cells;
      const [name, , start, end, score] = [...cells].map((cell) => cell.textContent);
      return [name, `${start} to ${end} s, score ${score}`];
    };
    this.#attach(word, describe);
  }

  // The phones are one stop for the Tab key, and the arrow keys move among them.
  #attachPhones(phones) {
    const offset = Number(this.figure.dataset.offset);
    phones.forEach((phone, number) => {
      Object.assign(phone, { role: "button", ariaLabel: phone.dataset.phone, tabIndex: number ? -1 : 0 });
      const times = this.#span(phone).map((time) => (offset + time).toFixed(2));
      this.#attach(phone, () => [phone.dataset.phone, `${times.join(" to ")} s`]);
      phone.addEventListener("focus", () => phones.forEach((one) => (one.tabIndex = one === phone ? 0 : -1)));
      phone.addEventListener("keydown", (event) => {
        const to = { ArrowLeft: number - 1, ArrowRight: number + 1, Home: 0, End: phones.length - 1 }[event.key];
        if (to === undefined) return;
        event.preventDefault();
        phones[to]?.focus();
      });
    });
  }

  #attach(part, describe) {
    const show = () => {
      const [name, facts] = describe();
      const label = Object.assign(document.createElement("bdi"), { textContent: name });
      this.figure.querySelector("output").replaceChildren(label, `\u200e: ${facts}`);
    };
    for (const event of ["click", "focus"]) part.addEventListener(event, show);
    part.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      part.click();
    });
  }

  #buffer(context) {
    const bytes = () => atob(this.figure.dataset.audio.split(",")[1]);
    this.#decoded ??= context.decodeAudioData(Uint8Array.from(bytes(), (c) => c.charCodeAt()).buffer);
    return this.#decoded;
  }

  #span(element) {
    return [Number(element.dataset.start), Number(element.dataset.end)];
  }

  #now() {
    const { start, end, began } = this.#playing;
    return began === undefined ? start : Math.min(end, start + Player.#context.currentTime - began);
  }

  #halt() {
    this.#playing?.source?.stop();
    this.#playing = null;
    this.#draw();
  }

  #draw() {
    const now = this.#playing ? this.#now() : -1;
    this.figure.classList.toggle("playing", now >= 0);
    this.button.setAttribute("aria-pressed", now >= 0);
    this.strip.style.setProperty("--now", now);
    for (const part of this.parts) {
      const [start, end] = this.#span(part);
      part.classList.toggle("spoken", start <= now && now < end && start < this.#playing.end);
    }
  }
}

document.querySelectorAll(".excerpt").forEach((figure) => new Player(figure));

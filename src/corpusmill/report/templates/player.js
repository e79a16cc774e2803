"use strict";

// Plays an excerpt's words, and keeps the cursor and the spoken word in view.
function attach(figure) {
  const audio = figure.querySelector("audio");
  const scroller = figure.querySelector(".scroller");
  const strip = figure.querySelector(".strip");
  const words = [...figure.querySelectorAll(".word")];
  const length = Number(strip.style.getPropertyValue("--length"));
  let stopAt = Infinity;

  function play(start, end = Infinity) {
    for (const other of document.querySelectorAll("audio")) {
      if (other !== audio) other.pause();
    }
    stopAt = end;
    audio.currentTime = start;
    audio.play().catch((error) => {
      // A pause that comes before the sound starts is no failure.
      if (error.name !== "AbortError") throw error;
    });
  }

  function update() {
    if (audio.currentTime >= stopAt) audio.pause();
    const now = audio.currentTime;
    figure.classList.toggle("playing", !audio.paused);
    strip.style.setProperty("--now", now);
    for (const word of words) {
      const spoken = now >= Number(word.dataset.start) && now < Number(word.dataset.end);
      word.classList.toggle("spoken", spoken && !audio.paused);
    }
    const x = (now / length) * strip.offsetWidth - scroller.scrollLeft;
    if (!audio.paused && (x < 0 || x > 0.95 * scroller.clientWidth)) {
      scroller.scrollLeft += x - 0.2 * scroller.clientWidth;
    }
  }

  // `timeupdate` comes too seldom to stop at a word's end, but goes on in a hidden tab.
  function everyFrame() {
    update();
    if (!audio.paused) requestAnimationFrame(everyFrame);
  }
  audio.addEventListener("play", everyFrame);
  audio.addEventListener("pause", update);
  audio.addEventListener("timeupdate", update);

  for (const word of words) {
    word.addEventListener("click", () => play(Number(word.dataset.start), Number(word.dataset.end)));
  }
  figure.querySelector("img").addEventListener("click", (event) => {
    play((length * event.offsetX) / strip.offsetWidth);
  });
  figure.querySelector(".play").addEventListener("click", () => {
    if (!audio.paused) audio.pause();
    else play(audio.ended || stopAt < Infinity ? 0 : audio.currentTime);
  });
}

document.querySelectorAll(".excerpt").forEach(attach);

// How cards move. Each is already where it belongs, so a quick player never waits for one.

const EASING = "cubic-bezier(.2, .8, .25, 1)";

function animate(card, keyframes, options) {
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  card.animate(keyframes, { easing: EASING, ...options });
}

// `from` is the rectangle where it was.
export function glide(card, from, { turning = false, delay = 0 } = {}) {
  const to = card.getBoundingClientRect();
  const offset = `translate(${from.left - to.left}px, ${from.top - to.top}px)`;
  const start = { transform: `${offset} rotateY(${turning ? 90 : 0}deg)`, zIndex: 3 };
  const end = { transform: "translate(0, 0) rotateY(0deg)", zIndex: 3 };
  animate(card, [start, end], { duration: 300, delay, fill: "backwards" });
}

export function shake(card) {
  const steps = [0, -7, 6, -4, 2, 0].map((share) => ({ translate: `${share}%` }));
  animate(card, steps, { duration: 320, easing: "linear" });
}

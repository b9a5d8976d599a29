// The address says which round is on show and, in a review, where. So a reload loses nothing.
//
//   #round=ID
//   #round=ID&hole=0&by=you&move=12&line=7031    `line` is another way to play the hand
//   #round=ID&hole=0&by=opponent&watch=true      and it plays by itself

export const linkTo = (place) =>
  `#${new URLSearchParams(Object.entries(place).filter(([, value]) => value !== ""))}`;

export const currentPlace = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

// The browser's Back button returns from here.
export function goTo(place) {
  location.hash = linkTo(place);
}

export function notePlace(place, { isNew = false } = {}) {
  history[isNew ? "pushState" : "replaceState"](null, "", linkTo(place));
}

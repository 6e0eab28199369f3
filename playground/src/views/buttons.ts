// A press often changes the button itself: Run becomes Stop, Resume goes away, a question opens under the pointer.

/** Makes a double click or a held key count once, and keeps the focus nearby when a pressed button is gone. */
export function guardButtons(): void {
  addEventListener(
    "click",
    (event) => {
      const button = buttonOf(event);
      if (!button) return;
      if (event.detail > 1) event.stopPropagation();
      else keepFocusNear(button);
    },
    { capture: true },
  );
  addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter" && buttonOf(event)) event.preventDefault();
  });
}

function buttonOf({ target }: Event): HTMLButtonElement | null {
  return target instanceof Element ? target.closest("button") : null;
}

function keepFocusNear(button: HTMLButtonElement): void {
  const card = button.closest<HTMLElement>(".card");
  // The page has been drawn again by then.
  setTimeout(() => {
    const { activeElement } = document;
    if (activeElement !== document.body && activeElement?.checkVisibility() && !activeElement.matches(":disabled"))
      return;
    // Safari gives a clicked button no focus, so there is none to keep.
    if (button.checkVisibility() && !button.disabled) return;
    if (card) card.tabIndex = -1;
    const home = card?.checkVisibility()
      ? card
      : document.querySelector<HTMLElement>('[role="tab"][aria-selected="true"]');
    home?.focus({ preventScroll: true });
  });
}

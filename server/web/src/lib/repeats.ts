// One gesture does one thing. The second click of a double click would otherwise repeat an action
// that has already finished, or press whatever has taken the button's place. So would a held key.

const CONTROLS = "button, a[href], summary, label, input[type=checkbox]";

function isGuarded({ target }: Event): boolean {
  const control = target instanceof Element ? target.closest(CONTROLS) : null;
  return control !== null && !control.hasAttribute("data-repeats");
}

function ignore(event: Event): void {
  event.preventDefault();
  event.stopPropagation();
}

export function ignoreRepeats(): void {
  const onClick = (event: MouseEvent) => event.detail > 1 && isGuarded(event) && ignore(event);
  const onKey = (event: KeyboardEvent) => {
    const submits = event.target instanceof HTMLInputElement || isGuarded(event);
    if (event.repeat && event.key === "Enter" && submits) ignore(event);
  };
  addEventListener("click", onClick, { capture: true });
  addEventListener("keydown", onKey, { capture: true });
}

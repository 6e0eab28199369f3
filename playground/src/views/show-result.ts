/** How much of the result must be in sight for the page to stay where it is. */
const ENOUGH_PX = 280;

/** On a narrow screen the result is below the request, and out of sight. */
export async function showResultOf(sending: Promise<boolean>): Promise<void> {
  if (!(await sending)) return;
  requestAnimationFrame(() => {
    const result = document.querySelector(".result")!;
    const { top } = result.getBoundingClientRect();
    if (top < 0 || top > innerHeight - ENOUGH_PX) result.scrollIntoView({ block: "nearest" });
  });
}

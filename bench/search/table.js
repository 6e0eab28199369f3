export const mean = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / numbers.length;
export const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);

export function header(...titles) {
  console.log();
  row(...titles);
  row(...titles.map(() => "---"));
}

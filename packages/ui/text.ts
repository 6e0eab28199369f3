export function number(value: number): string {
  return Math.round(value).toLocaleString("en");
}

export function counted(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length)}… (${number(text.length - length)} more characters)`;
}

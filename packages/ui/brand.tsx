import type { JSX } from "preact";
import logo from "./logo.svg";

export function Brand({ name }: { name: string }): JSX.Element {
  return (
    <>
      <img src={logo} alt="" width={28} height={28} />
      <h1>
        CodeCall <span>{name}</span>
      </h1>
    </>
  );
}

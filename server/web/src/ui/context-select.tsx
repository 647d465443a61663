import { get } from "../api/client";
import { useLoad } from "../lib/load";
import { type Option, Select } from "./fields";

interface ContextSelectProps {
  value: string;
  onChoose(id: string): void;
  label?: string;
}

export function ContextSelect(props: ContextSelectProps) {
  const { data } = useLoad((signal) => get("/contexts", { limit: 100 }, signal));
  const known = data?.rows.map(({ id, name }): Option => [id, name]) ?? [["all", "All history"]];
  const options = known.some(([id]) => id === props.value)
    ? known
    : [...known, [props.value, props.value] as const];
  return <Select {...props} options={options} />;
}

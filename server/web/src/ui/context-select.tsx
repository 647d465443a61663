import { allContexts } from "../api/contexts";
import { useLoad } from "../lib/load";
import { type Option, Select } from "./fields";

interface ContextSelectProps {
  value: string;
  onChoose(id: string): void;
  label?: string;
}

export function ContextSelect(props: ContextSelectProps) {
  const { data } = useLoad(allContexts);
  const known = data?.map(({ id, name }): Option => [id, name]) ?? [["all", "All history"]];
  const options = known.some(([id]) => id === props.value)
    ? known
    : [...known, [props.value, data ? "A deleted context" : "…"] as const];
  return <Select {...props} options={options} />;
}

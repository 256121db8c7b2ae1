import { Check, Monitor, Moon, Sun, SunMoon } from "lucide-react";
import { useTheme } from "next-themes";
import type { ReactNode } from "react";
import { Button } from "@/app/_ui/button";
import { DropdownMenu, MenuItem } from "@/app/_ui/dropdown-menu";

export const THEMES = [
  { value: "light", label: "Light theme", icon: Sun },
  { value: "dark", label: "Dark theme", icon: Moon },
  { value: "system", label: "System theme", icon: Monitor },
];

export function ThemeMenu(): ReactNode {
  const { theme, setTheme } = useTheme();
  return (
    <DropdownMenu trigger={<Button variant="ghost" icon={SunMoon} aria-label="Theme" className="px-2" />}>
      {THEMES.map(({ value, label, icon }) => (
        <MenuItem key={value} icon={icon} onSelect={() => setTheme(value)}>
          <span className="flex-1">{label}</span>
          {theme === value && <Check />}
        </MenuItem>
      ))}
    </DropdownMenu>
  );
}

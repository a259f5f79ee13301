// Command chart plots a day of readings from three temperature sensors.
package main

//go:generate instrument ./... -select chart.sel

import (
	"flag"
	"fmt"
	"log"
	"os"

	"example.com/app/chart"
	"example.com/app/store"
)

const secondsPerDay = 24 * 60 * 60

func main() {
	output := flag.String("o", "", "write the chart to this SVG `file`")
	days := flag.Int("days", 1, "how many days to plot")
	flag.Parse()

	db := store.Open("greenhouse", max(1, *days)*secondsPerDay)
	var series []chart.Series
	for _, sensor := range []string{"roof", "bench", "soil"} {
		values, err := db.Query(sensor)
		if err != nil {
			log.Fatal(err)
		}
		series = append(series, chart.Series{Name: sensor, Values: values})
	}

	c := chart.BuildChart("Greenhouse temperature", series)
	svg := c.Render()
	if *output != "" {
		if err := os.WriteFile(*output, svg, 0o644); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Printf("%s: %d bytes of SVG\n", c, len(svg))
}
